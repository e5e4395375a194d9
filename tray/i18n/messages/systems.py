"""Messages about package systems and their advisories."""

from tray.i18n.language import N_, Nn_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    # Why an advisory does or does not concern this machine.
    "not-affected": N_("no affected version is installed"),
    "affected-fixed": N_("{package} {installed} is installed, fixed in {fixed}"),
    "affected-unfixed": N_("{package} {installed} is installed, and has no fix"),
    "affected-held": N_("{package} is held at {installed}, fixed in {fixed}"),
    "affected-needs-pro": N_(
        "{package} {installed} is installed, fixed in {fixed}, which needs Ubuntu Pro"
    ),
    "affected-needs-restart": N_(
        "{package} {installed} is running, and the fix in {fixed} is installed: restart to finish"
    ),
    "more-affected": Nn_("{count} more package is affected", "{count} more packages are affected"),
    "portage-affected": N_("{package}-{installed} is installed"),
    "portage-fixed-in": N_("{package}-{installed} is installed, fixed in {fixed}"),
    "portage-fixed-after": N_("{package}-{installed} is installed, fixed after {fixed}"),
    "affected-fixed-later": N_("{package} {installed} is installed, and a later version fixes it"),
    "affected-obsolete": N_("{package} {installed} is installed, and is obsolete: remove it"),
    # What an all-clear does not cover.
    "not-covered": N_(
        "{package} is not covered, since the distribution has not built it; follow its maker's"
        " advisories"
    ),
    "unknown-builder": N_(
        "{package} can't be checked, since it is not known who built it; install it again, or"
        " accept the risk"
    ),
    "not-compared": N_(
        "some packages of {manager} have not been compared with any advisories; run: notice-tray"
        " check"
    ),
    "no-package-covered": N_(
        "none of the installed packages comes from {system}; check the package manager's"
        " repositories"
    ),
    "may-share-flaw": N_(
        "{package} may have this flaw, since it lacks an update whose flaws are not named; install"
        " that"
    ),
    "flaw-not-named": N_(
        "{package} is up to date, but its maker's data does not say whether it had this flaw"
    ),
    "flaws-unnamed": N_(
        "updates are waiting whose flaws are not named, and may be exploited: {names}; install them"
    ),
    "apt-list-damaged": N_("apt's list {file} is missing or cut short; run: {command}"),
    "unjudged-kernel": N_(
        "{package} can't be checked, since it is not the distribution's own kernel; keep it up to"
        " date from its maker, and accept the risk"
    ),
    "unjudged-kernel-series": N_(
        "{package} can't be checked, since its series gets no advisories for this release; move to"
        " one that does"
    ),
    "unjudged-backport": N_(
        "{package} can't be checked, since it is a backport or from a later release; keep it up to"
        " date from there"
    ),
    "unjudged-several": Nn_(
        "{count:number} package can't be checked, such as {names}",
        "{count:number} packages can't be checked, such as {names}",
    ),
    "no-more-fixes": Nn_(
        "{count:number} package gets no more security fixes",
        "{count:number} packages get no more security fixes",
    ),
    "support-ended": N_("{package} gets no more security fixes from Debian ({why})"),
    "support-list-missing": N_(
        "Debian's list of unsupported packages has not been downloaded; run: notice-tray check, or"
        " install the package debian-security-support"
    ),
    "support-limited": N_("Debian gives {package} only limited security support ({why})"),
    "covers-no-kernel": N_(
        "Not checked: the running kernel, since no kernel is installed as a package."
    ),
    "covers-advisories-alone": N_(
        "Not checked: fixes that have no advisory. They are in Debian's per-release file, which is"
        " not among your addresses."
    ),
    # The system and its release.
    "system-unknown": N_("no os-release file names this system, so its advisories can't be found"),
    "system-unsupported": N_("{system} has no security advisories that notice-tray can use"),
    "system-built-in": N_("the feed glsa already checks this system's advisories"),
    "system-file-unreadable": N_("can't read {file} ({cause})"),
    "release-unknown": N_("it is not known whether {system} still gets security advisories"),
    "release-ended": N_("{system} is past its end of life, and gets no new advisories"),
    "release-ended-on": N_(
        "{system} reached its end of life on {day:date}, and gets no new advisories"
    ),
    "release-ends-on": N_(
        "{system} gets its last security updates on {day:date}; move to a newer release before then"
    ),
    "release-not-covered": N_("none of the advisories is a security update for {system}"),
    "release-not-covered-since": N_(
        "no advisory has named {release} since {day:date}; in long-term support, add the DLA list"
    ),
    # The installed packages.
    "apt-failed": N_("apt could not be asked about pending upgrades ({cause})"),
    "apt-pinned": N_(
        "also change the pin or APT::Default-Release in {files}, or apt will skip later fixes, and"
        " may undo this one"
    ),
    "apt-stuck": N_(
        "a full upgrade would leave it out too. If this command fails, it says what it lacks: then"
        " restore the source of that package, or wait for your mirror to get it"
    ),
    "apt-lists-old": N_(
        "apt's package lists are from {day:date}, too old to show what is waiting; run: {command}"
    ),
    "apt-no-security-source": N_(
        "apt has no list of security updates, so no fix can arrive; add the security repository to"
        " apt's sources"
    ),
    "apt-unmet-dependencies": N_(
        "a package lacks another that it needs, so apt installs no updates; run: {command}"
    ),
    "upgrades-waiting": Nn_(
        "an update is waiting for {names}, and may fix a flaw that no advisory names; run:"
        " {command}",
        "updates are waiting for {names}, and may fix flaws that no advisory names; run: {command}",
    ),
    "upgrades-held": Nn_(
        "you hold back an update of {names}, which may fix a flaw; let it through, or accept the"
        " risk with `notice-tray accept`",
        "you hold back updates of {names}, which may fix flaws; let them through, or accept the"
        " risk with `notice-tray accept`",
    ),
    "upgrade-not-held": N_(
        "the update of {name} can be accepted only if you hold it back; to install it, run:"
        " {command}"
    ),
    "rpm-duplicates": N_(
        "an interrupted upgrade has left two builds of {names} installed; run: {command}"
    ),
    "repository-missing": N_(
        "the {repository} repository is not enabled, so its packages can't be checked; enable it,"
        " or put that word in its name if you have renamed it"
    ),
    "refused-file-hits": N_(
        "a download of {file} was refused, but it names a flaw in {names}; update that, or check"
        " again later"
    ),
    "packages-unreadable": N_("the package database can't be read ({file}: {cause})"),
    "packages-damaged": N_("the package database {file} is damaged"),
    "packages-none": N_("no installed packages were found in {file}"),
    "packages-busy": N_("the package manager is at work; the packages are read when it is done"),
    "dpkg-interrupted": N_("some packages are half installed; run: {command}"),
    "rpm-missing": N_("the package database can't be read, as rpm is missing or does not answer"),
    # The advisory files.
    "advisories-none-yet": N_("the advisories have not been downloaded yet"),
    "advisories-not-cached": N_(
        "the package manager's cache holds no advisories; as root, run: dnf makecache, or zypper"
        " refresh"
    ),
    "advisories-incomplete": N_("some of the advisory files could not be read"),
    "advisories-missing": N_("there is no copy of {file} yet; run: notice-tray check"),
    "advisories-age-unknown": N_(
        "it is not known how old the advisories are; check this computer's clock"
    ),
    "advisories-old": N_(
        "the advisories were last known to be current on {day:date}; run: {command}"
    ),
    "advisories-stale": N_(
        "{file} has nothing newer than {day:date}; run: {command}, or use another mirror"
    ),
    "errata-not-cached": N_("the repository {repository} is not in the cache; run: {command}"),
    "errata-other-release": N_(
        "the cache of the repository {repository} is for another release; run: {command}"
    ),
    "errata-none": N_(
        "the repository {repository} publishes no security advisories, so its packages can't be"
        " checked"
    ),
    "errata-not-own": N_(
        "none of the enabled repositories is the distribution's own, and only that one has its"
        " advisories; enable it"
    ),
    "advisories-lost": N_(
        "new advisories came, and could not be kept; free some disk space, and check again"
    ),
    "advisories-rolled-back": N_(
        "refused as a rollback: its newest entry is of {day:date}, and the kept copy has more"
    ),
    "advisories-other-list": N_("the address now gives another list than before"),
    "scan-pending": N_(
        "the packages or the advisories have changed, and will be checked within a minute"
    ),
    "advisories-skipped": Nn_(
        "{count} advisory could not be read ({names}); look it up on your distribution's site",
        "{count} advisories could not be read ({names}); look them up on your distribution's site",
    ),
    "advisories-empty": N_("the file holds no advisories"),
    "advisories-damaged": N_("the file is cut short or damaged"),
    "advisories-shrank": N_("the list is much shorter than the last one, so it counts as cut"),
    "advisories-foreign": N_("the file is not a list of this system's advisories"),
    "advisories-other-release": N_("the advisories are for another release than {release}"),
    "advisories-too-large": N_("the file unpacks to more than the limit of {limit:size}"),
    "advisory-too-large": N_("one entry is larger than the limit of {limit:size}"),
    "advisories-not-kept": N_("the advisories can't be kept in {folder} ({cause})"),
    "child-too-slow": N_("reading it took too long, and was stopped"),
    # Automatic updates.
    "updater-title": N_("Automatic updates have stopped working"),
    "updater-stalled": N_(
        "automatic updates are on, but last ran on {day:date}; to see why, run: {command}"
    ),
    "updater-never-ran": N_(
        "automatic updates have been on since {day:date}, but have never run; to see why, run:"
        " {command}"
    ),
    "updater-lists-old": N_(
        "automatic updates are on, but their package lists are from {day:date}; refresh those by"
        " hand to see what fails"
    ),
    "updater-timer-off": N_("automatic updates are set up, but never run, since {timer} is off"),
    "updater-no-origin": N_(
        "automatic updates are on, but can install no security fix, since none of their allowed"
        " origins matches the security repository"
    ),
    "offline-update-failed": N_("the update during the last restart failed ({cause})"),
    "upgrade-failed": N_(
        "the last attempt to update {names} failed, as it does when a disk is full; run the update"
        " in a terminal to see why"
    ),
    "no-terminal": N_("no terminal could be started; open one, and run: {command}"),
    "no-logout-dialog": N_("the desktop's dialog did not open; use its own menu instead"),
    "program-not-started": N_("{program} could not be started"),
    # Concerns, and the steps that end them.
    "flaws-exploited": Nn_(
        "{count:number} package has a flaw that attackers are known to use",
        "{count:number} packages have a flaw that attackers are known to use",
    ),
    "fixes-needed": Nn_(
        "{count:number} package needs security updates",
        "{count:number} packages need security updates",
    ),
    "manager-stuck": N_(
        "{program} has kept the package manager locked for over an hour, so no update can be"
        " installed; it may be waiting for your answer in a terminal"
    ),
    "restart-computer": N_("Restart the computer to finish the update"),
    "restart-session": N_("Log out and in again to finish the update"),
    "restart-programs": Nn_(
        "Restart {names}: it still runs the old code",
        "Restart {names}: they still run the old code",
    ),
    "restart-services": Nn_(
        "Restart {names}: it may still run the old code",
        "Restart {names}: they may still run the old code",
    ),
    "lifting-hold": N_("you hold {package} back; these steps let its security update through"),
    "needs-setting-up": N_("the fix for {package} needs more than the usual upgrade"),
    "update-other-root": N_(
        "system_root is {root}, and only this machine can be updated; `notice-tray affected` gives"
        " the command to run there"
    ),
    "nothing-to-update": N_("{name} is not listed by `notice-tray affected`"),
    "automatic-not-offered": N_("automatic updates can't be turned on from here"),
    # The catalog of exploited flaws.
    "catalog-off": N_(
        "it is not known which flaws are exploited; set exploited = true under [advisories]"
    ),
    "catalog-none-yet": N_("the catalog of exploited flaws has not been downloaded yet"),
    "catalog-failed": N_("the catalog of exploited flaws was not renewed: {problem}"),
    "catalog-foreign": N_("the file is not CISA's catalog"),
    "catalog-old": N_("the catalog of exploited flaws is of {day:date}, and may lack newer ones"),
    # Accepted risks, upgrades and the report.
    "reason-needed": N_("give a reason, of at most {limit:number} characters"),
    "nothing-to-accept": N_("there is nothing to accept: no listed package or CVE is named {name}"),
    "manager-needed": N_(
        "several package managers have {name}; choose one with --manager: {choices}"
    ),
    "not-accepted": N_("{name} is not accepted"),
    "acceptances-ended": Nn_(
        "Your acceptance of {count} risk has ended", "Your acceptance of {count} risks has ended"
    ),
    "acceptance-was": "{name}: {why}",
    "packages-fixed": Nn_(
        "Flaws were fixed in {count:number} package", "Flaws were fixed in {count:number} packages"
    ),
    "restarts-done": N_("The update is finished: nothing needs a restart any more"),
    "report-ending": N_("the file's name must end in .html or .csv"),
    "report-in-the-way": N_("{file} is not an earlier report, so it is left as it is"),
    "report-not-written": N_("can't write {file} ({cause})"),
    # Portage's files.
    "gentoo-tree-missing": N_(
        "the gentoo repository is not in {folder}: check its location in repos.conf, or PORTDIR"
    ),
    "repos-conf-unreadable": N_("{file} can't be read as a repos.conf file"),
    "glsa-none": N_("no advisories in {folder}: is the gentoo repository synced?"),
    "glsa-skipped": N_("skipped advisory {advisory}: {problem}"),
    "glsa-not-xml": N_("not well-formed XML"),
    "glsa-not-advisory": N_("not an advisory"),
    "glsa-bad-package": N_("{name} is not a package name"),
    "glsa-bad-range": N_("a version range can't be read"),
    "news-bad-name": N_("skipped {name}: not a news item's name"),
    "news-unreadable": N_("the news item {item} can't be read"),
}
