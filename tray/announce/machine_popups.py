"""Words the notifications about this machine's packages. Does no I/O.

GNOME shows only the first line of a body, and about 50 letters of a title. So the title says what
to do, with no source in front, and the body opens with the package that the title names.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tray.announce.popups import Popup, PopupTopic, first_lines, needs_update_words
from tray.base.text import one_line
from tray.i18n.language import _, counted
from tray.machine.concerns import concerns_of
from tray.machine.package_words import next_steps, why_words
from tray.machine.packages import NOT_JUDGED, PackageSection, SourcePackage
from tray.machine.plan import command_for, usual_command
from tray.machine.status import MachineStatus
from tray.machine.status_words import (
    concern_title,
    old_code_words,
    sentence_case,
    verdict_words,
    with_exploited,
)
from tray.machine.telling import CONCERNS
from tray.model.concerns import Concern, ConcernKind
from tray.model.findings import AutomaticInstall, Obstacle
from tray.model.labels import listed
from tray.model.notices import Severity
from tray.store.memos import Message
from tray.store.records import StoredNotice
from tray.systems.installation import is_this_machine


@dataclass(frozen=True)
class MachineView:
    """Holds what the notifications need to know about this machine.

    `status` must have its sections of packages filled in. `exploits` maps each exploited CVE to its
    description in CISA's catalog.
    """

    status: MachineStatus = field(default_factory=MachineStatus)
    exploits: Mapping[str, str] = field(default_factory=dict)

    def sources(self, names: Iterable[str] | None = None) -> list[SourcePackage]:
        """Returns the source packages with open flaws, worst first, limited to `names` if given."""
        wanted = None if names is None else set(names)
        affected = (
            each
            for each in self.status.sources(PackageSection.OPEN)
            if each.threat is not NOT_JUDGED
        )
        return [each for each in affected if wanted is None or each.name in wanted]

    def titles(self, names: Sequence[str]) -> list[str]:
        """Returns the display names of these source packages, worst first."""
        return [each.title for each in self.sources(names)] or list(names)

    def can_update(self, sources: Iterable[SourcePackage]) -> bool:
        binaries = (binary for each in sources for binary in each.binaries)
        return self.status.can_update and any(each.is_upgradable for each in binaries)

    def concerns(self, *kinds: ConcernKind) -> tuple[Concern, ...]:
        return tuple(each for each in concerns_of(self.status) if each.kind in kinds)


def package_popup(topic: PopupTopic, machine: MachineView) -> Popup:
    """Returns one notification for all advisories on a package, or on packages that share them."""
    sources, names = machine.sources(topic.packages), machine.titles(topic.packages)
    title = needs_update_words(names)
    if _only_need_restart(sources):
        title = _("Restart the computer to finish updating {names}").format(names=listed(names))
    elif _are_staged(sources):
        title = _("Restart to install the security update of {names}").format(names=listed(names))
    elif sources and all(Obstacle.APP_OPEN in each.obstacles for each in sources):
        title = _("Close {names} to let its security update through").format(names=listed(names))
    worst_first = sorted(topic.notices, key=lambda notice: notice.urgency, reverse=True)
    lines = list(map(_package_line, sources[:3]))
    lines += [one_line(notice.title, 80) for notice in worst_first]
    return _popup(title, lines, topic.notices, sources, machine)


def packages_popup(
    notices: Sequence[StoredNotice], machine: MachineView, *, whole: bool = False
) -> Popup:
    """Returns a notification that counts and lists the packages that the notices name.

    With `whole` it counts all of the machine's affected packages, as the This machine page does.
    """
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
    return _popup(title, [listed(names, 8)], notices, sources, machine)


def exploited_popup(notices: Sequence[StoredNotice], machine: MachineView) -> Popup:
    exploited = [notice for notice in notices if notice.exploited]
    named = [package for notice in exploited for package in notice.packages]
    sources = [each for each in machine.sources(named) if each.threat.exploited_since]
    names = listed([each.title for each in sources] or list(dict.fromkeys(named)))
    if _are_staged(sources) or _only_need_restart(sources):
        title = _("Restart now: attackers are known to use a flaw in {names}")
    elif any(binary.has_fix for each in sources for binary in each.binaries):
        title = _("Update {names} now: attackers are known to use this flaw")
    else:
        title = _("Attackers are known to use a flaw in {names}, which has no fix yet")
    cves = sorted({cve for notice in exploited for cve in notice.exploited}, reverse=True)
    flaws = [_flaw_line(cve, machine.exploits.get(cve, "")) for cve in cves[:2]]
    steps = _steps(sources)
    if command := command_for(machine.status, [b for each in sources for b in each.binaries]):
        usual = usual_command(machine.status) or command
        steps.append(_("Run: {command}").format(command=min(command, usual, key=len)))
    lines = [f"{names}: {flaws[0]}", *flaws[1:], *steps]
    popup = _popup(title.format(names=names), lines, notices, sources, machine)
    return replace(popup, urgency=Severity.CRITICAL)


def concerns_popup(
    due: Sequence[Concern], notices: Sequence[StoredNotice], machine: MachineView
) -> Popup | None:
    """Returns one notification for all the due concerns, led by the most urgent.

    `notices` are those of the fixes that are due. Returns None if there is nothing to say.
    """
    exploited = [notice for notice in notices if notice.exploited]
    names = {n for notice in notices for n in notice.packages}
    names -= {n for notice in exploited for n in notice.packages}
    overdue = [each for each in machine.sources(names) if not each.only_needs_restart]
    parts = [exploited_popup(exploited, machine)] if exploited else []
    for concern in due:
        if concern.kind is ConcernKind.FIX and overdue:
            parts.append(_overdue_popup(overdue, notices, machine))
        elif not concern.kind.is_about_findings:
            alike = sum(each.kind is concern.kind for each in due)
            parts.append(_concern_popup(concern, machine.status, alike))
    if not parts:
        return None
    first, *others = parts
    lines = [*first.body.split("\n"), *(_sentence(_gist(each)) for each in others)]
    # The button is for the concern that leads, so that one comes first.
    told = tuple(dict.fromkeys((*first.concerns, *due)))
    return replace(first, body=first_lines(lines), notices=(), message=CONCERNS, concerns=told)


def _overdue_popup(
    overdue: Sequence[SourcePackage], notices: Sequence[StoredNotice], machine: MachineView
) -> Popup:
    title = counted(
        "{names} still needs a security update",
        "{names} still need security updates",
        len(overdue),
        names=listed([each.title for each in overdue]),
    )
    popup = _popup(title, list(map(_package_line, overdue[:3])), notices, overdue, machine)
    return replace(popup, concerns=machine.concerns(ConcernKind.FIX))


def _concern_popup(concern: Concern, status: MachineStatus, alike: int = 1) -> Popup:
    has_steps = concern.cure or (concern.kind is ConcernKind.UNFINISHED and status.can_update)
    popup = Popup(
        concern_title(concern, alike),
        _sentence(sentence_case(concern.problem)),
        can_update=bool(has_steps) and is_this_machine(status.root),
        concerns=(concern,),
    )
    if concern.kind is not ConcernKind.RESTART:
        return popup
    until = _("Until then, the flaws that the update fixed can still be used.")
    body = "\n".join(filter(None, (until, old_code_words(status.restarts))))
    return replace(popup, body=body, restart=status.restart_dialog)


def _gist(popup: Popup) -> str:
    kind = popup.concerns[0].kind if popup.concerns else ConcernKind.FIX
    return popup.title if kind in (ConcernKind.FIX, ConcernKind.RESTART) else popup.body


def upgrade_popup(message: Message, status: MachineStatus) -> Popup:
    """Returns the notification that says what an upgrade has fixed and what remains.

    What remains is taken from the current status, since the message may have waited out a pause.
    """
    names = listed([line.words for line in message.lines], 8)
    fixed = [_("Fixed: {names}.").format(names=names)] if names else []
    remaining = [] if status.is_only_restart else [_sentence(verdict_words(status))]
    popup = Popup(message.title.words, "", Severity.INFO)
    for restart in MachineView(status).concerns(ConcernKind.RESTART):
        popup = _concern_popup(restart, status)
    body = "\n".join(filter(None, (*fixed, popup.body, *remaining)))
    return replace(popup, body=body, message=message.name)


def _only_need_restart(sources: Sequence[SourcePackage]) -> bool:
    return bool(sources) and all(each.only_needs_restart for each in sources)


def _are_staged(sources: Sequence[SourcePackage]) -> bool:
    return bool(sources) and all(each.automatic is AutomaticInstall.AT_RESTART for each in sources)


def _sentence(line: str) -> str:
    """Ends a line with a full stop, since GNOME joins the lines of a body into one."""
    return line.removesuffix(".") + "."


def _flaw_line(cve: str, description: str) -> str:
    return f"{one_line(description, 240)} ({cve})" if description else cve


def _popup(
    title: str,
    lines: Sequence[str],
    notices: Sequence[StoredNotice],
    sources: Sequence[SourcePackage],
    machine: MachineView,
) -> Popup:
    kinds = [ConcernKind.EXPLOITED] * any(notice.exploited for notice in notices)
    kinds += [ConcernKind.RESTART] * _only_need_restart(sources)
    is_for_restart = _only_need_restart(sources) or _are_staged(sources)
    return Popup(
        title,
        first_lines(list(lines)),
        max(notice.urgency for notice in notices),
        tuple(notices),
        can_update=not is_for_restart and machine.can_update(sources),
        restart=machine.status.restart_dialog if is_for_restart else None,
        concerns=machine.concerns(*kinds),
    )


def _package_line(source: SourcePackage) -> str:
    """Returns a package's line: why the user has to act, or else how bad its flaws are."""
    late = [_("Automatic updates have not installed it yet.")] * any(
        b.is_late for b in source.binaries
    )
    return (
        f"{source.title}: {' '.join(_steps([source]) or late) or why_words(source.binaries) + '.'}"
    )


def _steps(sources: Sequence[SourcePackage]) -> list[str]:
    """Returns the next steps for the worst package that the usual command won't fix, if any."""
    for source in sources:
        if set(source.obstacles) - {Obstacle.NOT_OFFERED}:
            return [" ".join(next_steps(source))]
    return []
