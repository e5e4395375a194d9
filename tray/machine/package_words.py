"""Describes an affected package in words: why it is listed, and what to do about it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from tray.i18n.language import N_, Nn_, _, counted, day, number
from tray.machine.packages import (
    BLANKETS,
    HARMLESS,
    NOT_JUDGED,
    AcceptanceSummary,
    AffectedPackage,
    SourcePackage,
    ThreatRank,
)
from tray.model.findings import AutomaticInstall, CveFact, Obstacle
from tray.model.inventory import InventoryEntry
from tray.model.labels import label, listed
from tray.systems.detection import OBSTACLES
from tray.systems.interface import ObstacleWords

_MOST_NAMED = 8
OBSTACLE_WORDS = OBSTACLES | {
    Obstacle.HELD: ObstacleWords(
        N_("held"),
        N_("You hold it back, so updates pass it by."),
        Nn_("{count} is held back by you", "{count} are held back by you"),
        reason="affected-held",
    ),
    Obstacle.NO_REPOSITORY: ObstacleWords(
        N_("its repository is gone"),
        N_(
            "Its repository is gone or disabled, so it gets no updates. Install it again from its"
            " maker."
        ),
    ),
    Obstacle.NEEDS_RESTART: ObstacleWords(
        N_("restart to finish"),
        N_("The fix is installed. Restart the computer to run it."),
        Nn_("{count} needs a restart", "{count} need a restart"),
        reason="affected-needs-restart",
    ),
    Obstacle.NO_FIX: ObstacleWords(
        N_("no fix"),
        N_("There is no fixed version yet. Remove the package, or accept the risk."),
        Nn_("{count} has no fix yet", "{count} have no fix yet"),
    ),
}


def severity_words(threat: ThreatRank) -> str:
    return _("Unknown") if threat is NOT_JUDGED else label(threat.severity)


def why_words(packages: Sequence[AffectedPackage]) -> str:
    """Returns the text of the Why column, such as "rated high; advisory of 1 January 2027".

    It describes the first package, which is the worst, and names the weightiest fact first.
    """
    threat = packages[0].threat
    if threat is NOT_JUDGED:
        return _("gets no more fixes") if packages[0].has_ended else _("can't be checked")
    if threat == HARMLESS:
        return _("built from the kernel's source, but does not have its flaws")
    flaws = max(package.flaws for package in packages if not package.is_kernel_tool)
    parts = threat_words(threat)
    if threat.newest and not (threat.exploited_since or threat.score):
        parts.append(_("advisory of {day}").format(day=day(threat.newest)))
    if threat.year and not parts:
        return counted(
            "{count} flaw, of {year}",
            "{count} flaws, the newest of {year}",
            flaws,
            year=threat.year,
        )
    if flaws > 1 and not threat.score:
        parts.append(counted("{count} flaw", "{count} flaws", flaws))
    return "; ".join(parts) or _("security update available")


def threat_words(threat: ThreatRank) -> list[str]:
    fact = CveFact("", "", threat.score, "", threat.is_remote, threat.exploited_since)
    return fact_words(fact, threat.rating)


def fact_words(fact: CveFact, rating: str = "") -> list[str]:
    since = fact.exploited_since
    score = f"CVSS {number(fact.score)}" if fact.score else None
    reach = _("reachable over the network") if fact.is_remote else None
    parts = (
        _("exploited since {day}").format(day=day(since)) if since else "",
        _("rated {rating}").format(rating=rating) if rating else "",
        ", ".join(filter(None, (score, reach))),
    )
    return list(filter(None, parts))


def version_words(package: AffectedPackage, arrow: str = "→") -> str:
    return f"{package.installed} {arrow} {package.fixed}" if package.fixed else package.installed


def version_lines(source: SourcePackage, arrow: str) -> list[str]:
    """Returns lines with the installed and fixed versions of a source package's binaries.

    Binaries that have the same versions share a line.
    """
    alike = defaultdict[str, list[str]](list)
    for binary in source.binaries:
        alike[version_words(binary, arrow)].append(binary.name)
    return [
        versions if names == [source.name] else f"{listed(names, _MOST_NAMED)} {versions}"
        for versions, names in alike.items()
    ]


def obstacle_words(source: SourcePackage) -> list[str]:
    """Returns sentences that say why the usual upgrade command won't fix this package."""
    remedies = (remedy for each in source.binaries for remedy in each.remedies)
    cautions = dict.fromkeys(caution for remedy in remedies for caution in remedy.cautions)
    words = [_(OBSTACLE_WORDS[obstacle].next_step) for obstacle in source.obstacles]
    return words + [f"{each.words[:1].upper()}{each.words[1:]}." for each in cautions]


def next_steps(source: SourcePackage) -> list[str]:
    remedies = (_("Run: {command}").format(command=remedy) for remedy in source.remedies)
    return [*obstacle_words(source), *remedies]


def next_step_label(source: SourcePackage) -> str:
    if source.automatic and source.threat.exploited_since:
        return _("update it now")
    if source.automatic is AutomaticInstall.AT_RESTART:
        return _("installs at the next restart")
    labels = (_(OBSTACLE_WORDS[each].label) for each in source.obstacles)
    return _("installs by itself") if source.automatic else ", ".join(labels)


def notes_of(package: AffectedPackage, translate: Callable[[str], str]) -> list[str]:
    notes = [
        OBSTACLE_WORDS[each].label for each in package.obstacles if each is not Obstacle.NO_FIX
    ]
    if package.fixed and package.has_unfixed_flaw:
        notes.append(N_("another flaw has no fix"))
    if package.threat is NOT_JUDGED:
        notes.append(N_("can't be checked"))
    return list(map(translate, notes))


def source_notes(source: SourcePackage) -> str:
    notes = [*filter(None, [next_step_label(source)])]
    if any(binary.fixed and binary.has_unfixed_flaw for binary in source.binaries):
        notes.append(_("another flaw has no fix"))
    return ", ".join(notes)


def decision_words(decision: AcceptanceSummary) -> str:
    if not decision.until:
        return decision.reason
    until = day(decision.until.astimezone())
    return _("{reason} (until {day})").format(reason=decision.reason, day=until)


def acceptance_words(name: str) -> str:
    """Returns a sentence that says what an acceptance of this name does not cover."""
    if name in BLANKETS:
        return _(OBSTACLE_WORDS[BLANKETS[name]].accept_note)
    return _("A new flaw, a new fix or an exploit brings it back.")


def acceptance_label(name: str) -> str:
    return _(OBSTACLE_WORDS[BLANKETS[name]].accept_label) if name in BLANKETS else name


def origin_words(entry: InventoryEntry) -> str:
    return entry.origin or _("no repository")


def waiting_words(entry: InventoryEntry) -> str:
    """Says whether an update waits for a package that is not covered."""
    if entry.update_waits is None:
        return _("not known whether an update waits")
    return _("an update waits") if entry.update_waits else _("no update waits")
