"""Says why an advisory concerns this machine."""

from collections.abc import Sequence
from dataclasses import replace

from tray.model import Exposure, Notice, Obstacle, Relevance, Severity
from tray.problem import Problem, several

_MOST_NAMED = 5
NOT_AFFECTED = Relevance(False, Problem("not-affected"))


def judged(notice: Notice, exposures: Sequence[Exposure]) -> Notice:
    if not exposures:
        return replace(notice, relevance=NOT_AFFECTED)
    reasons = [_reason(exposure) for exposure in exposures[:_MOST_NAMED]]
    if len(exposures) > _MOST_NAMED:
        reasons.append(Problem("more-affected", count=len(exposures) - _MOST_NAMED))
    severity = notice.severity
    out_of_reach = all(exposure.obstacle is Obstacle.NEEDS_PRO for exposure in exposures)
    if out_of_reach and severity is Severity.CRITICAL:
        severity = Severity.WARNING
    relevance = Relevance(True, several(reasons), tuple(exposures))
    return replace(notice, severity=severity, relevance=relevance)


def _reason(exposure: Exposure) -> Problem:
    facts = {"package": exposure.package, "installed": exposure.installed}
    if exposure.fixed is None:
        return Problem("affected-unfixed", **facts)
    facts["fixed"] = exposure.fixed
    match exposure.obstacle:
        case Obstacle.HELD:
            return Problem("affected-held", **facts)
        case Obstacle.NEEDS_PRO:
            return Problem("affected-needs-pro", **facts)
        case Obstacle.NEEDS_RESTART:
            return Problem("affected-needs-restart", **facts)
        case None:
            return Problem("affected-fixed", **facts)
