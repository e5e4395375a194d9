"""Messages about firmware, and about rolling releases, which are checked against their mirror."""

from tray.i18n.language import N_, Nn_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    "covers-mirror": N_(
        "Checked: whether your mirror has a newer build of each package. No advisories cover all"
        " of a rolling release, so a flaw whose fix has not reached your mirror may be unknown."
    ),
    "routine-waiting": Nn_(
        "a routine update is waiting for {names}; run: {command}",
        "routine updates are waiting for {names}; run: {command}",
    ),
    "routine-held": Nn_(
        "you hold back a routine update of {names}; let it through, or accept the risk with"
        " `notice-tray accept`",
        "you hold back routine updates of {names}; let them through, or accept the risk with"
        " `notice-tray accept`",
    ),
    "rolling-no-lists": N_(
        "apt has no lists of testing or unstable, so it can't tell what is waiting; run: {command}"
    ),
    # The mirror's package lists.
    "mirror-not-asked": N_(
        "the package lists have not been fetched from your mirror yet; run: notice-tray check"
    ),
    "mirror-unreached": N_(
        "{file} was last fetched on {day:date}; check your connection and your mirrors, and run:"
        " notice-tray check"
    ),
    "mirror-refused": N_(
        "{file} can't be used ({problem}); put another mirror first if that lasts, and run:"
        " notice-tray check"
    ),
    "mirror-stopped": N_(
        "your mirror of {repository} has nothing newer than {day:date}, so it may have stopped; put"
        " another one first in its mirror list in /etc/pacman.d"
    ),
    "mirror-not-https": N_(
        "the repository {repository} has no https mirror, and anyone could forge what comes over"
        " http; add a Server line with https:// to its mirror list in /etc/pacman.d"
    ),
    "mirror-behind": N_(
        "pacman's last refresh of {repository} did not get what another of your mirrors has; if it"
        " finds nothing to do, put another mirror first in its mirror list in /etc/pacman.d"
    ),
    "kernel-from-elsewhere": N_(
        "the kernel {package} is in no repository of the distribution, and gets no fixes from it;"
        " install one that is, or keep it up to date yourself and accept the risk"
    ),
    "list-foreign": N_("the file is not a package list"),
    "list-empty": N_("the list has no packages"),
    # pacman.
    "pacman-repository-off": N_(
        "pacman gets no upgrades from the repository {repository}; enable it in /etc/pacman.conf"
    ),
    "pacman-foreign": N_("it is in no repository, so keep it up to date from the AUR yourself"),
    "pacman-ignored": N_(
        "IgnorePkg or IgnoreGroup in /etc/pacman.conf holds {package} back. Take it out there to"
        " let its updates through."
    ),
    "pacman-entry-damaged": N_(
        "pacman's record of {package} is damaged or is there twice, as after an interrupted"
        " upgrade; `pacman -Dk` shows what is wrong"
    ),
    "pacman-lock-left": N_(
        "pacman was interrupted and has left its lock behind, so it installs nothing; run:"
        " {command}"
    ),
    "partial-upgrade": N_(
        "pacman's lists were refreshed without upgrading {names}, so installing anything now could"
        " break the system; run: {command}"
    ),
    # Firmware.
    "covers-firmware": N_(
        "Checked: the firmware that fwupd knows, for waiting updates that name a security issue."
    ),
    "firmware-data-old": N_(
        "Not covered: firmware, since fwupd's data is from {day:date}. Run: fwupdmgr refresh"
    ),
    "firmware-data-none": N_(
        "Not covered: firmware, since fwupd has never fetched its data. Run: fwupdmgr refresh"
    ),
    "firmware-no-answer": N_(
        "Not covered: firmware, since fwupd did not answer. To see why, run: systemctl status fwupd"
    ),
    "firmware-not-asked": N_("fwupd has not been asked yet; run: notice-tray check"),
    "firmware-answer-old": N_("fwupd was last asked on {day:date}; run: notice-tray check"),
    "firmware-unplugged": N_("the device is not connected at the moment"),
    "firmware-blocked": N_("fwupd can't update it at the moment ({why})"),
    "firmware-power": N_("connect the computer to mains power first"),
    "firmware-restart": N_("the update needs a restart"),
    "firmware-recovery-key": N_(
        "have the recovery key of your encrypted disk at hand, since the next start may ask for it"
    ),
    "step-of-its-own": N_("{package} is updated in a step of its own"),
}
