"""Prints the commands' text and JSON. JSON shapes are a contract: add keys, never change one."""

import json
import sys
import tempfile
from collections.abc import Iterable, Sequence

import click

from tray.base.text import printable
from tray.model.health import FeedStatus
from tray.service.overview import Overview
from tray.store.as_json import Json, timestamp

EXIT_FAILED = 1
EXIT_RETRY = 75
_CHUNK = 2**20


def say(text: str, *, err: bool = False) -> None:
    """Prints text safely: a feed can't send escape sequences or cause an encoding error."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    click.echo(printable(text).encode(encoding, "replace").decode(encoding), err=err)


def complain(text: str) -> None:
    say(f"notice-tray: {text}", err=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, [*widths[:-1], 0])).rstrip() for row in rows)
    say("\n".join(lines))


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def answer(as_json: bool, document: Json, words: str) -> None:
    if as_json:
        print_json(document)
    else:
        say(words)


def print_json_array(items: Iterable[Json]) -> None:
    """Prints a JSON array with one item on each line.

    The array is spooled first, so a long one needs little memory and an error prints no part of it.
    """
    with tempfile.SpooledTemporaryFile(_CHUNK, "w+") as spool:
        separator = "["
        for item in items:
            spool.write(f"{separator}\n  {json.dumps(item)}")
            separator = ","
        spool.write("[]\n" if separator == "[" else "\n]\n")
        spool.seek(0)
        while chunk := spool.read(_CHUNK):
            click.echo(chunk, nl=False, color=True)


def feed_json(feed: FeedStatus) -> Json:
    problem = feed.problem
    causes = problem.arguments["problems"] if problem and problem.code == "several" else None
    first = causes[0] if isinstance(causes, tuple) else problem
    return {
        "name": feed.name,
        "title": feed.title,
        "url": feed.url,
        "enabled": feed.enabled,
        "health": feed.health,
        "error": str(problem) if problem else None,
        "error_code": first.code if first else None,
        "warnings": list(map(str, feed.warnings)),
        "last_success": timestamp(feed.last_success),
        "next_check": timestamp(feed.next_check),
    }


def status_json(overview: Overview, feeds: Iterable[Json]) -> Json:
    return {
        "unread": overview.unread,
        "paused_until": timestamp(overview.pause.until if overview.pause else None),
        "quiet_until": timestamp(overview.quiet_until),
        "affected_packages": overview.machine.counts.binaries,
        "feeds": list(feeds),
    }
