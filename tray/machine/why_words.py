"""The answer to `why`, and the history of fixes, in words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from tray.i18n.language import N_, _, day
from tray.machine.package_words import decision_words, next_steps, version_words, why_words
from tray.machine.packages import SourcePackage
from tray.machine.why import PackageStance, WhyAnswer, WhyState
from tray.model.labels import and_more, listed
from tray.store.machine.history import InstalledFix

_MOST_PACKAGES = 30
_MOST_CVES = 5
_HEADLINES = {
    WhyState.AFFECTED: N_("{name}: this machine is affected"),
    WhyState.UNFIXED: N_("{name}: this machine is affected, and there is no fix yet"),
    WhyState.ACCEPTED: N_("{name}: this machine is affected, and you have accepted the risk"),
    WhyState.FIXED: N_("{name}: this machine is not affected; what is installed has the fix"),
    WhyState.NOT_INSTALLED: N_(
        "{name}: this machine is not affected; the package is not installed"
    ),
    WhyState.UNKNOWN: N_("{name}: can't tell whether this machine is affected"),
}


def answer_lines(answer: WhyAnswer) -> Iterator[str]:
    """Yields the lines of the answer to `why`, beginning with the headline."""
    yield _(_HEADLINES[answer.stance]).format(name=answer.name)
    yield from map(_package_line, answer.packages[:_MOST_PACKAGES])
    if (more := len(answer.packages) - _MOST_PACKAGES) > 0:
        yield and_more(more)
    if not (answer.packages or answer.doubts):
        yield _(
            "The advisories for this system don't name it. It may concern software that they don't"
            " cover, or be too new for them."
        )
    yield from (_("Warning: {problem}").format(problem=each.words) for each in answer.doubts)


def _package_line(each: PackageStance) -> str:
    name, installed, fixed = each.title or each.name, each.installed, each.fixed
    if package := each.affected:
        source = SourcePackage(package.source, (package,))
        steps = [decision_words(package.decision)] if package.decision else next_steps(source)
        return " · ".join((f"{name} {version_words(package)}", why_words([package]), *steps))
    if installed is None:
        return _("{name} is not installed").format(name=name)
    if fixed and each.stance is WhyState.FIXED:
        return _("{name} {version} is installed; the fix came in {fixed}").format(
            name=name, version=installed, fixed=fixed
        )
    return _("{name} {version} is installed").format(name=name, version=installed)


class HistoryRow(NamedTuple):
    """One row of the history of fixes, as text."""

    day: str
    name: str
    change: str
    flaws: str


def history_rows(fixes: Iterable[InstalledFix], arrow: str = "→") -> list[HistoryRow]:
    """Returns the history of fixes as rows of text.

    The packages of one source that were fixed together share a row.
    """
    together = defaultdict[tuple[datetime, str, str], list[InstalledFix]](list)
    for fix in fixes:
        together[fix.date, fix.manager, fix.source].append(fix)
    rows = []
    for first, *others in together.values():
        cves = sorted({cve for fix in (first, *others) for cve in fix.cves}, reverse=True)
        change = f"{first.old} {arrow} {first.new or _('removed')}"
        change += f" ({_('other flaws were left')})" if first.has_flaws_left and first.new else ""
        rows.append(
            HistoryRow(
                day(first.date.astimezone()),
                first.title or first.source,
                change,
                listed(cves, _MOST_CVES),
            )
        )
    return rows
