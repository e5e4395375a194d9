"""list, show and read."""

from collections.abc import Sequence

import click

from tray.cli.context import json_option, open_profile
from tray.cli.output import print_json, print_table, say, stored_json
from tray.errors import UserError
from tray.profile.profile import Profile
from tray.store.records import Selection, StoredNotice
from tray.text import counted, printable


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Also the read and the inapplicable.")
@json_option
def list_command(everything: bool, as_json: bool) -> None:
    """List the unread notices that apply, newest first."""
    selection = Selection(unread_only=not everything, inapplicable_too=everything)
    notices = open_profile().store.notices.select(selection)
    if as_json:
        print_json([stored_json(notice) for notice in notices])
    elif notices:
        heading = ("REF", "DATE", "SEVERITY", "FEED", "TITLE")
        print_table([heading, *map(_row, notices)])
    else:
        say("No notices." if everything else "No unread notices.")


def _row(notice: StoredNotice) -> tuple[str, ...]:
    state = " (does not apply)" if not notice.applies else " (read)" if notice.read else ""
    date = f"{notice.dated.astimezone():%Y-%m-%d}"
    return str(notice.ref), date, notice.severity, notice.feed, notice.title + state


@click.command()
@click.argument("ref")
@json_option
def show(ref: str, as_json: bool) -> None:
    """Print one notice. REF is from `list`, or the notice's id."""
    profile = open_profile()
    notice = _find(profile, ref)
    text = profile.store.notices.text(notice.ref)
    if as_json:
        print_json(stored_json(notice) | {"text": text})
        return
    lines = (notice.title, notice.facts, notice.relevance, notice.url)
    say("\n".join(filter(None, lines)) + f"\n\n{notice.with_summary(text)}".rstrip())


@click.command()
@click.argument("refs", nargs=-1, metavar="REF...")
@click.option("--all", "everything", is_flag=True, help="Every unread notice.")
@json_option
def read(refs: Sequence[str], everything: bool, as_json: bool) -> None:
    """Mark notices as read."""
    if bool(refs) == everything:
        raise click.UsageError("give either REF... or --all")
    profile = open_profile()
    if everything:
        count = profile.store.notices.mark_all_read()
    else:
        found = {_find(profile, ref).ref for ref in refs}
        profile.store.notices.mark_read(found)
        count = len(found)
    if as_json:
        print_json({"read": count})
    else:
        say(f"Marked {counted(count, 'notice')} as read.")


def _find(profile: Profile, ref: str) -> StoredNotice:
    notices = profile.store.notices
    if ref.isdecimal() and len(ref) < 19 and (notice := notices.get(int(ref))):
        return notice
    found = notices.with_id(printable(ref))
    if len(found) > 1:
        choices = ", ".join(f"{notice.ref} in {notice.feed}" for notice in found)
        raise UserError(f"several feeds have the id {ref}; use a REF: {choices}")
    if not found:
        raise UserError(f"no notice is {ref}; `notice-tray list --all` shows them")
    return found[0]
