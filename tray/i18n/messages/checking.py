"""Messages about checking feeds, their secrets, and why a notice is left out."""

from tray.i18n.language import N_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    "disabled": N_("disabled"),
    "offline": N_("the computer is offline"),
    "metered": N_("the connection is metered"),
    "feed-too-large": N_("{problem}; raise the feed's max_size (up to 16MiB)"),
    "feed-at-ceiling": N_("{problem}, which can't be raised; look for a shorter feed on that site"),
    "feed-denied": N_("access denied; if the site admits only browsers, set the feed's user_agent"),
    "feed-expired": N_("the feed expired on {day:date}"),
    "serial-lost": N_("refused as a rollback: the feed has lost its serial"),
    "serial-lower": N_("refused as a rollback: serial {serial} is lower than {accepted}"),
    "gap": N_(
        "some entries may have been missed: on {day:date}, none in the feed was one that we "
        "knew. It is now checked more often"
    ),
    "gap-title": N_("{feed} may have had entries that you missed"),
    "gap-advice": N_(
        "It shows only recent entries, and all of them were new. Look at its site for older ones. "
        "It is now checked more often."
    ),
    "status-page-back": N_("{feed} can be reached again"),
    "stale": N_("nothing new since {day:date}, which is far longer than usual: has it moved?"),
    "keyring-locked": N_("the keyring is locked"),
    "keyring-absent": N_("no keyring is available"),
    "keyring-silent": N_("the keyring does not answer"),
    "keyring-backend": N_("the keyring backend that you chose does not work ({kind})"),
    "secret-missing": N_("no secret is stored for {host}"),
    "withdrawn": N_("withdrawn"),
    "unjudged": N_("the package database could not be read"),
    "not-included": N_("has none of the feed's include words"),
    "excluded": N_("has the excluded word “{word}”"),
    "prerelease": N_("is a prerelease"),
    "hidden-by-rule": N_("hidden by rule {number} ({words})"),
    "advisories-off": N_(
        "this machine's advisories are not being watched: run `notice-tray add advisories`"
    ),
    "advisories-unread": N_("the advisories have not been read yet"),
    "hook-failed": N_("The on_notice program failed"),
    "hook-not-started": N_("{program} could not be started ({reason})"),
    "hook-too-slow": N_("{program} was stopped after {seconds} seconds"),
    "hook-status": N_("{program} ended with status {status}"),
    "no-tray": N_("There is no system tray"),
    "no-tray-advice": N_(
        "On GNOME, install and enable the AppIndicator extension. Elsewhere, add a system tray to "
        "your panel. Notifications work without one, and starting notice-tray again opens its "
        "window."
    ),
}
