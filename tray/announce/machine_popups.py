"""What the notifications about this machine's packages say. Pure.

GNOME shows only the first line of a body, and about 50 letters of a title. So the title says what
to do, with no source in front, and the body opens with the package that the title names.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tray.announce.popups import Popup, Topic, first_lines, needs_update_words
from tray.base.text import one_line
from tray.i18n.language import _, counted
from tray.machine.package_words import next_steps, why_words
from tray.machine.packages import NOT_JUDGED, Section, SourcePackage
from tray.machine.reminders import REMINDER, Due
from tray.machine.status import MachineStatus
from tray.machine.status_words import restart_lines, unseen_words, verdict_words, with_exploited
from tray.model.findings import Obstacle
from tray.model.labels import listed
from tray.model.notices import Severity
from tray.store.memos import Message
from tray.store.records import StoredNotice


@dataclass(frozen=True)
class MachineView:
    """The `status` has its sections. `exploits` has the catalog's words for each exploited CVE."""

    status: MachineStatus = field(default_factory=MachineStatus)
    exploits: Mapping[str, str] = field(default_factory=dict)

    def sources(self, names: Iterable[str] | None = None) -> list[SourcePackage]:
        """The open ones of these names, worst first."""
        wanted = None if names is None else set(names)
        affected = (
            each for each in self.status.sources(Section.OPEN) if each.threat is not NOT_JUDGED
        )
        return [each for each in affected if wanted is None or each.name in wanted]

    def titles(self, names: Sequence[str]) -> list[str]:
        """The names that the user knows, worst first."""
        return [each.title for each in self.sources(names)] or list(names)

    def can_update(self, sources: Iterable[SourcePackage]) -> bool:
        return self.status.can_update and any(b.targets for each in sources for b in each.binaries)


def package_popup(topic: Topic, machine: MachineView) -> Popup:
    """All the advisories on one package, or on several that they share."""
    sources, names = machine.sources(topic.packages), machine.titles(topic.packages)
    title = needs_update_words(names)
    if sources and all(each.only_needs_restart for each in sources):
        title = _("Restart the computer to finish updating {names}").format(names=listed(names))
    elif sources and all(Obstacle.APP_OPEN in each.obstacles for each in sources):
        title = _("Close {names} to let its security update through").format(names=listed(names))
    worst_first = sorted(topic.notices, key=lambda notice: notice.urgency, reverse=True)
    lines = list(map(_package_line, sources[:3]))
    lines += [one_line(notice.title, 80) for notice in worst_first]
    return _popup(title, lines, topic.notices, machine.can_update(sources))


def packages_popup(
    notices: Sequence[StoredNotice], machine: MachineView, *, whole: bool = False
) -> Popup:
    """With `whole` it counts all of the machine's packages, as the page does."""
    named = [package for notice in notices for package in notice.packages]
    sources = machine.sources(None if whole else named)
    names = [each.title for each in sources] or list(dict.fromkeys(named))
    title = counted(
        "{count} package needs security updates",
        "{count} packages need security updates",
        len(names),
    )
    if exploited := sum(bool(each.threat.exploited_since) for each in sources):
        title = with_exploited(title, exploited)
    elif critical := sum(each.threat.severity is Severity.CRITICAL for each in sources):
        title = counted(
            "{packages}, {count} critical", "{packages}, {count} critical", critical, packages=title
        )
    return _popup(title, [listed(names, 8)], notices, machine.can_update(sources))


def exploited_popup(notices: Sequence[StoredNotice], machine: MachineView) -> Popup:
    exploited = [notice for notice in notices if notice.exploited]
    named = [package for notice in exploited for package in notice.packages]
    sources = [each for each in machine.sources(named) if each.threat.exploited_since]
    names = listed([each.title for each in sources] or list(dict.fromkeys(named)))
    if sources and all(each.only_needs_restart for each in sources):
        title = _("Restart now: attackers are known to use a flaw in {names}")
    elif any(binary.has_fix for each in sources for binary in each.binaries):
        title = _("Update {names} now: attackers are known to use this flaw")
    else:
        title = _("Attackers are known to use a flaw in {names}, which has no fix yet")
    cves = sorted({cve for notice in exploited for cve in notice.exploited}, reverse=True)
    flaws = [_flaw_line(cve, machine.exploits.get(cve, "")) for cve in cves[:2]]
    steps = _steps(sources)
    if command := machine.status.command_for(b for each in sources for b in each.binaries):
        usual = machine.status.usual_command() or command
        steps.append(_("Run: {command}").format(command=min(command, usual, key=len)))
    lines = [f"{names}: {flaws[0]}", *flaws[1:], *steps]
    popup = _popup(title.format(names=names), lines, notices, machine.can_update(sources))
    return replace(popup, urgency=Severity.CRITICAL)


def reminder_popup(due: Due, notices: Sequence[StoredNotice], machine: MachineView) -> Popup | None:
    """`notices` are those of all that is due. With none, only a restart may be left to tell of."""
    restarts = list(restart_lines(machine.status)) if due.weekly else []
    exploited = [notice for notice in notices if notice.exploited]
    others = {n for notice in notices for n in notice.packages} - {
        n for e in exploited for n in e.packages
    }
    overdue = [each for each in machine.sources(others) if not each.only_needs_restart]
    names = [each.title for each in overdue]
    title = counted(
        "{names} still needs a security update",
        "{names} still need security updates",
        len(names),
        names=listed(names),
    )
    if exploited:
        popup = exploited_popup(exploited, machine)
        popup = replace(popup, body="\n".join([popup.body, *[title] * bool(names), *restarts]))
    elif overdue:
        lines = [*map(_package_line, overdue[:3]), *map(_sentence, restarts)]
        popup = _popup(title, lines, notices, can_update=False)
    elif restarts:
        lines = [_until_restart(), *restarts[1:]]
        urgency = max((notice.urgency for notice in notices), default=Severity.WARNING)
        popup = Popup(restarts[0], "\n".join(map(_sentence, lines)), urgency)
    else:
        return None
    can_update = popup.can_update or machine.can_update(overdue)
    return replace(popup, notices=(), message=REMINDER, reminds=due, can_update=can_update)


def upgrade_popup(message: Message, status: MachineStatus) -> Popup:
    """What remains is worked out only now, since the message may have waited out a pause."""
    names, restarts = listed([line.words for line in message.lines], 8), list(restart_lines(status))
    fixed = [_("Fixed: {names}.").format(names=names)] if names else []
    remaining = [] if status.is_only_restart else [verdict_words(status)]
    title, lines = message.title.words, [*fixed, *remaining]
    if restarts:
        title, lines = restarts[0], [*fixed, _until_restart(), *restarts[1:], *remaining]
    urgency = Severity.WARNING if restarts else Severity.INFO
    body = "\n".join(map(_sentence, [*lines, unseen_words()]))
    return Popup(title, body, urgency, message=message.name)


def _sentence(line: str) -> str:
    """A line needs its full stop, since GNOME folds the lines of a body into one."""
    return line.removesuffix(".") + "."


def _flaw_line(cve: str, description: str) -> str:
    return f"{one_line(description, 240)} ({cve})" if description else cve


def _until_restart() -> str:
    return _("Until then, the flaws that the update fixed can still be used.")


def _popup(
    title: str, lines: Sequence[str], notices: Sequence[StoredNotice], can_update: bool
) -> Popup:
    urgency = max(notice.urgency for notice in notices)
    return Popup(
        title,
        first_lines(list(lines)),
        urgency,
        tuple(notices),
        can_update=can_update,
    )


def _package_line(source: SourcePackage) -> str:
    """Why the user is needed, or else how bad it is."""
    late = [_("Automatic updates have not installed it yet.")] if source.automatic else []
    return (
        f"{source.title}: {' '.join(_steps([source]) or late) or why_words(source.binaries) + '.'}"
    )


def _steps(sources: Sequence[SourcePackage]) -> list[str]:
    """Of the worst package that the usual command won't fix, if there is one."""
    for source in sources:
        if set(source.obstacles) - {Obstacle.NOT_OFFERED}:
            return [" ".join(next_steps(source))]
    return []
