"""How this machine stands, in words. Wherever these count packages, they count source packages."""

from collections.abc import Iterator
from datetime import datetime

from tray.i18n.language import _, counted, day
from tray.machine.status import MachineStatus
from tray.machine.verdict import State
from tray.model.findings import Waiting
from tray.model.labels import at_time, listed, on_day


def verdict_words(status: MachineStatus) -> str:
    """For where there is room for one line."""
    words, exploited = _verdict(status), status.counts.exploited
    return with_exploited(words, exploited) if exploited else words


def with_exploited(words: str, count: int) -> str:
    return counted(
        "{packages}, {count} exploited", "{packages}, {count} exploited", count, packages=words
    )


def headline(status: MachineStatus) -> str:
    """Sets what can be upgraded now apart from what can't."""
    now, waiting = status.counts.upgradable, status.counts.affected - status.counts.upgradable
    parts = {
        counted("{count} can be upgraded now", "{count} can be upgraded now", now): now,
        counted("{count} has to wait", "{count} have to wait", waiting): waiting,
    }
    split = ", ".join(words for words, count in parts.items() if count)
    return f"{_verdict(status)}: {split}" if split else _verdict(status)


def exploited_words(status: MachineStatus) -> str | None:
    """None if there is no catalog to go by, or nothing to say it of."""
    if count := status.counts.exploited:
        return counted(
            "{count} has a flaw that is being exploited. Start there.",
            "{count} have a flaw that is being exploited. Start there.",
            count,
        )
    has_none = status.catalog.dated and status.counts.affected
    return _("None of their flaws is known to be exploited.") if has_none else None


def basis_words(status: MachineStatus, now: datetime, *, is_kept: bool = False) -> str:
    """What the verdict rests on. Words that are kept for later can't say "yesterday"."""

    def when(moment: datetime) -> str:
        return on_day(moment) if is_kept else at_time(moment, now)

    parts, count, since = [status.system], status.packages_read, status.data_from
    if count is not None:
        parts.append(counted("{count} package read", "{count} packages read", count))
    if since and (days := (now - since).days) > 1:
        words = counted(
            "advisories {count} day old ({day})",
            "advisories {count} days old ({day})",
            days,
            day=day(since),
        )
        parts.append(words)
    elif since:
        parts.append(_("advisories last current {when}").format(when=when(since)))
    if dated := status.catalog.dated:
        parts.append(_("CISA's catalog of {day}").format(day=day(dated)))
    if fixed := status.last_fixed:
        parts.append(_("last fixes installed {when}").format(when=when(fixed)))
    return " · ".join(filter(None, parts))


def warning_lines(status: MachineStatus) -> list[str]:
    return [_("Warning: {problem}").format(problem=each.words) for each in status.warnings]


def restart_lines(status: MachineStatus, most_named: int = 3) -> Iterator[str]:
    if status.needs_reboot:
        yield _("Restart the computer to finish an upgrade")
    if programs := status.programs:
        yield counted(
            "Restart {names}: it still runs the old code",
            "Restart {names}: they still run the old code",
            len(programs),
            names=listed([program.name for program in programs], most_named),
        )


def unseen_words() -> str:
    return _("Services and other users' programs can't be seen, and may need a restart.")


def limit_lines(status: MachineStatus) -> Iterator[str]:
    """What the verdict does not cover."""
    if count := status.counts.unfixed:
        yield counted(
            "{count} package has flaws with no fix and no advisory yet. It is not counted.",
            "{count} packages have flaws with no fix and no advisory yet. They are not counted.",
            count,
        )
    if count := _accepted(status):
        yield counted(
            "You have accepted the risk of {count} package. It is not counted.",
            "You have accepted the risk of {count} packages. They are not counted.",
            count,
        )
    yield from (note.words for note in status.gaps.notes)
    yield _(
        "Only the distribution's own packages are judged: not those from other repositories, nor"
        " Flatpak, Snap, containers, or what pip and npm install."
    )
    yield unseen_words()


def _accepted(status: MachineStatus) -> int:
    gaps = (g for g in status.accepted_gaps if not (isinstance(g, Waiting) and g.has_finding))
    return status.counts.accepted + len({(gap.manager, gap.source) for gap in gaps})


def _verdict(status: MachineStatus) -> str:
    if status.verdict.state is State.AFFECTED:
        count = status.counts.affected
        return counted(
            "{count} package needs security updates",
            "{count} packages need security updates",
            count,
        )
    if status.verdict.state is State.NOT_KNOWN:
        return _("It is not known whether any package needs a security update")
    if _accepted(status):
        return _("No advisory affects the installed packages, but for those you have accepted")
    return _("No advisory affects the installed packages")
