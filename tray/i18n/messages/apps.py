"""Messages about Flatpaks, Snaps, and browsers that the distribution has not built."""

from tray.i18n.language import N_, Nn_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    "covers-mozilla": N_("Checked against Mozilla's advisories: {names}."),
    "covers-browsers": N_(
        "Checked only for a waiting update, since its maker publishes no more: {names}."
    ),
    "covers-flatpaks": Nn_(
        "{count:number} Flatpak was checked for its end of life. Only a browser is checked for"
        " flaws.",
        "{count:number} Flatpaks were checked for their end of life. Only browsers are checked for"
        " flaws.",
    ),
    "covers-snaps": Nn_(
        "{count:number} Snap is installed. Only a browser is checked for flaws.",
        "{count:number} Snaps are installed. Only browsers are checked for flaws.",
    ),
    "flatpak-failed": N_("flatpak could not be asked what is installed ({cause})"),
    "flatpak-damaged": N_("{package} can't be read; run: {command}"),
    "snap-unreadable": N_(
        "{package} can't be checked, since it is not mounted; if that lasts, run: {command}"
    ),
    "snapd-silent": N_("snapd did not say how it is refreshed; run: systemctl status snapd"),
    "installed-by-hand": N_(
        "it was put into {folder} by hand, so its updates can't be seen; install it as a package,"
        " or accept the risk"
    ),
    "no-updates-known": N_(
        "its package manager does not tell of updates; keep it up to date, and accept the risk"
    ),
    "browser-build-old": N_(
        "{package} was built on {day:date}, and its repository has nothing newer; install it from"
        " one that keeps it up to date"
    ),
    "browser-old": N_(
        "{package} was built on {day:date}, and has probably missed fixes that no advisory names;"
        " update it"
    ),
    "flatpak-ended": N_("{package} gets no more fixes ({why}); replace it, or accept the risk"),
    "runtime-ended": N_(
        "{package} runs on a runtime that gets no more fixes ({why}); replace it, or accept the"
        " risk"
    ),
    "runtime-ended-update": N_(
        "{package} runs on a runtime that gets no more fixes ({why}); its update may end that, so"
        " run: flatpak update {id}"
    ),
    "browser-no-repository": N_(
        "{package} gets no updates at all, since its repository is gone or disabled; install it"
        " again from its maker"
    ),
    "update-unknown": N_("{package} can't be checked: {why}"),
    "no-lists": N_("there is no recent list of its updates; run: {command}"),
    "vendor-list-old": N_(
        "its repository has had nothing new since {day:date}; see whether `{command}` reaches it"
    ),
    "snap-held": N_("you hold its updates back; run: {command}"),
    "not-a-release": N_(
        "{package} can't be checked, since {version} is a beta, a nightly or an unknown version;"
        " keep it up to date, and accept the risk"
    ),
    "esr-ended": N_(
        "{package} is of ESR {line}, which gets no more fixes; move to the current ESR"
    ),
    "mozilla-missing": N_(
        "{package} can't be checked, since Mozilla's advisories have not been downloaded; run:"
        " notice-tray check"
    ),
    "mozilla-old": N_(
        "{package} can't be checked, since Mozilla's newest advisory here is of {day:date}; run:"
        " notice-tray check, or use another mirror"
    ),
    "archive-foreign": N_("the file is not the archive of Mozilla's advisories, or is cut short"),
    "archive-too-many-files": N_("the archive holds more than {limit:number} files"),
}
