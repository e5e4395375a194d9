"""The commands `list`, `show`, `read`, `unread`, `snooze` and `undo`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar

import click

from tray.base.errors import UserError
from tray.base.text import printable
from tray.cli.context import complete_feed_name, json_option, open_profile, read_with
from tray.cli.output import answer, print_json, print_json_array, print_table, say
from tray.config.units import parse_duration
from tray.i18n.language import _, counted, day_in_digits
from tray.i18n.problem import Problem
from tray.model.labels import lower_case_label, until_time
from tray.model.notices import Severity
from tray.profile.profile import Profile
from tray.service.details import facts, relevance, with_summary
from tray.store.as_json import stored_json, timestamp
from tray.store.records import NoticeFilter, StoredNotice

Command = TypeVar("Command", bound=Callable[..., None])


def _filters(command: Command) -> Command:
    severities = click.Choice([severity.value for severity in Severity], case_sensitive=False)
    for option in (
        click.option("--search", metavar="WORDS", help=_("Only those with all of these words.")),
        click.option(
            "--severity", type=severities, help=_("Only those of this severity or higher.")
        ),
        click.option(
            "--feed",
            "feeds",
            metavar="NAME",
            multiple=True,
            shell_complete=complete_feed_name,
            help=_("Only those of this feed or group."),
        ),
    ):
        command = option(command)
    return command


def _selection(
    profile: Profile, feeds: Sequence[str], severity: str | None, search: str | None
) -> NoticeFilter:
    return NoticeFilter(
        feeds=tuple(name for wanted in feeds for name in profile.names_for(wanted)) or None,
        severity=Severity(severity or Severity.INFO),
        search=printable(search or ""),
    )


@click.command("list", help=_("List the unread notices that apply, newest first."))
@click.option(
    "--all", "everything", is_flag=True, help=_("Also the read, snoozed, hidden and inapplicable.")
)
@_filters
@json_option
def list_command(
    everything: bool, feeds: Sequence[str], severity: str | None, search: str | None, as_json: bool
) -> None:
    profile = open_profile()
    selection = _selection(profile, feeds, severity, search)
    notices = profile.store.notices.stream(
        replace(selection, unread_only=not everything, inapplicable_too=everything)
    )
    if as_json:
        print_json_array(map(stored_json, notices))
    elif rows := list(map(_row, notices)):
        print_table([(_("REF"), _("DATE"), _("SEVERITY"), _("FEED"), _("TITLE")), *rows])
    else:
        say(_("No notices.") if everything else _("No unread notices."))


def _row(notice: StoredNotice) -> tuple[str, ...]:
    remarks = [lower_case_label(notice.state)] if notice.state else []
    if not notice.applies:
        is_hidden = notice.reason and notice.reason.code == "hidden-by-rule"
        remarks.append(notice.reason.words if notice.reason and is_hidden else _("does not apply"))
    elif notice.snoozed_until or notice.read:
        remarks.append(_("snoozed") if notice.snoozed_until else _("read"))
    title = f"{notice.title} ({', '.join(remarks)})" if remarks else notice.title
    date = day_in_digits(notice.dated.astimezone())
    feed = notice.shown_source if notice.kind.lists_advisories else notice.feed
    return str(notice.ref), date, lower_case_label(notice.severity), feed, title


@click.command(help=_("Print one notice. REF is from `list`, or the notice's id."))
@click.argument("ref")
@json_option
def show(ref: str, as_json: bool) -> None:
    profile = open_profile()
    notice = _find(profile, ref)
    text = profile.store.notices.text(notice.ref)
    if as_json:
        print_json(stored_json(notice) | {"text": text})
        return
    lines = (notice.title, facts(notice, profile.clock()), relevance(notice), notice.url)
    say("\n".join(filter(None, lines)) + f"\n\n{with_summary(notice, text)}".rstrip())


@click.command(help=_("Mark notices as read."))
@click.argument("refs", nargs=-1, metavar="REF...")
@click.option("--all", "everything", is_flag=True, help=_("Every unread notice."))
@_filters
@json_option
def read(
    refs: Sequence[str],
    everything: bool,
    feeds: Sequence[str],
    severity: str | None,
    search: str | None,
    as_json: bool,
) -> None:
    if bool(refs) == everything:
        raise click.UsageError(_("give either REF... or --all"))
    if refs and (feeds or severity or search):
        raise click.UsageError(_("--feed, --severity and --search go with --all"))
    profile = open_profile()
    if everything:
        count = profile.store.marking.read_all(_selection(profile, feeds, severity, search))
    else:
        count = profile.store.marking.read(_find_all(profile, refs))
    words = counted("Marked {count} notice as read.", "Marked {count} notices as read.", count)
    answer(as_json, {"read": count}, words)


@click.command(help=_("Mark notices as unread."))
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
@json_option
def unread(refs: Sequence[str], as_json: bool) -> None:
    profile = open_profile()
    count = profile.store.marking.unread(_find_all(profile, refs))
    words = counted("Marked {count} notice as unread.", "Marked {count} notices as unread.", count)
    answer(as_json, {"unread": count}, words)


@click.command(help=_("Put a notice away for a while, such as 2h. It is then announced again."))
@click.argument("ref")
@click.argument("duration", type=read_with(parse_duration))
@json_option
def snooze(ref: str, duration: timedelta, as_json: bool) -> None:
    if not duration:
        raise click.UsageError(_("DURATION must be above zero"))
    profile = open_profile()
    now = profile.clock()
    profile.store.marking.snooze([_find(profile, ref)], now, now + duration)
    words = _("Snoozed {until}.").format(until=until_time(now + duration, now))
    answer(as_json, {"snoozed_until": timestamp(now + duration)}, words)


@click.command(help=_("Take back the last marking as read, unread or snoozed."))
@json_option
def undo(as_json: bool) -> None:
    undone = open_profile().store.marking.undo()
    count = undone.notices if undone else 0
    words = counted("Put {count} notice back.", "Put {count} notices back.", count)
    answer(as_json, {"undone": count}, words if undone else _("There is nothing to undo."))


def _find_all(profile: Profile, refs: Sequence[str]) -> list[StoredNotice]:
    return list(dict.fromkeys(_find(profile, ref) for ref in refs))


def _find(profile: Profile, ref: str) -> StoredNotice:
    notices = profile.store.notices
    if ref.isdecimal() and len(ref) < 19 and (notice := notices.get(int(ref))):
        return notice
    found = notices.with_id(printable(ref))
    if len(found) > 1:
        choices = ", ".join(f"{notice.ref} ({notice.feed})" for notice in found)
        raise UserError(Problem("shared-notice-id", id=ref, choices=choices))
    if not found:
        raise UserError(Problem("no-such-notice", ref=ref))
    return found[0]
