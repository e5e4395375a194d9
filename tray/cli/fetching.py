"""The command `fetch`, which fetches and parses one feed and stores nothing."""

import math
from datetime import datetime
from http import HTTPStatus

import click

from tray.base.errors import UnreadableError
from tray.cli.context import json_option, read_with
from tray.cli.output import (
    EXIT_FAILED,
    EXIT_RETRY,
    complain,
    print_json,
    print_table,
    say,
)
from tray.config.kinds import HEADER, SIZE
from tray.feeds.results import expiry_problem
from tray.fetch import (
    Fetched,
    FetchError,
    Outcome,
    RetryableError,
    RetryPolicy,
    TooLargeError,
    Validators,
    fetch,
)
from tray.fetch.urls import redact
from tray.formats import identity
from tray.formats.parse import parse_feed
from tray.i18n.language import _, counted, day_in_digits
from tray.model.labels import lower_case_label
from tray.profile.profile import wall_clock
from tray.store.as_json import Json, notice_json

_EXIT_CODES = {"retry": EXIT_RETRY, "fail": EXIT_FAILED}


def _seconds(text: str) -> float:
    if not 0 < (seconds := float(text)) < math.inf:
        raise click.BadParameter(_("must be a number of seconds above zero"))
    return seconds


@click.command(
    "fetch", help=_("Fetch and parse one feed; store nothing. A SOURCE of - is standard input.")
)
@click.argument("source")
@click.option("--etag", metavar="E", help=_("Ask only for a body with another ETag."))
@click.option("--timeout", metavar="S", type=_seconds, default="30", help=_("Seconds in all [30]."))
@click.option(
    "--retries", metavar="N", type=click.IntRange(0), default=5, help=_("Quick retries [5].")
)
@click.option(
    "--max-size", metavar="SIZE", type=read_with(SIZE.read), default="1MiB", help="[1MiB]"
)
@click.option(
    "--user-agent",
    metavar="TEXT",
    type=read_with(HEADER.read),
    help=_("Send this User-Agent, to a site that admits only browsers."),
)
@json_option
def fetch_command(
    source: str,
    etag: str | None,
    timeout: float,
    retries: int,
    max_size: int,
    user_agent: str | None,
    as_json: bool,
) -> int:
    result: Json = {"url": redact(source), "outcome": "fail", "status": None, "bytes": 0}
    result |= {"attempts": 0, "etag": None, "retry_after": None, "error": None}
    result |= {"warnings": [], "notices": []}
    try:
        fetched = fetch(
            "/dev/stdin" if source == "-" else source,
            validators=Validators(etag),
            retry=RetryPolicy(limit=retries),
            timeout=timeout,
            max_size=max_size,
            unpack=True,
            user_agent=user_agent or None,
        )
        result |= _trail(fetched) | {"etag": fetched.validators.etag}
        result |= _parsed(fetched) | {"outcome": fetched.outcome}
    except FetchError as error:
        words = error.problem.about(error.url).words
        if isinstance(error, TooLargeError):
            words = _("{problem}; raise it with --max-size or max_size").format(problem=words)
        elif error.status == HTTPStatus.FORBIDDEN:
            words = _("{problem}; try --user-agent, or a feed's user_agent").format(problem=words)
        outcome = "retry" if isinstance(error, RetryableError) else "fail"
        result |= _trail(error) | {"outcome": outcome, "error": words}
        result["retry_after"] = math.ceil(error.retry_after)
    except UnreadableError as error:
        result["error"] = error.problem.about(result["url"]).words
    (print_json if as_json else _print_fetch)(result)
    return _EXIT_CODES.get(result["outcome"], 0)


def _trail(ending: Fetched | FetchError) -> Json:
    return {"status": ending.status, "bytes": ending.size, "attempts": ending.attempts}


def _parsed(fetched: Fetched) -> Json:
    if fetched.outcome is not Outcome.OK:
        return {}
    document = parse_feed(fetched.body, fetched.url, fetched.content_type)
    warnings = [warning.words for warning in document.warnings]
    if expired := expiry_problem(document.expires, wall_clock()):
        warnings.append(expired.words)
    taken: set[str] = set()
    entries = identity.distinct(document.notices, by_guid=document.trusted_ids)
    # Ids are given out oldest first, as they are in a check.
    notices = [
        notice_json(identity.public_id(n, marks, taken), n) for n, marks in reversed(entries)
    ]
    return {"warnings": warnings, "notices": notices[::-1]}


def _print_fetch(result: Json) -> None:
    for warning in result["warnings"]:
        complain(_("warning: {problem}").format(problem=warning))
    size, attempts, notices = result["bytes"], result["attempts"], result["notices"]
    facts = [
        result["status"] and _("status {status}").format(status=result["status"]),
        counted("{count} byte", "{count} bytes", size),
        counted("{count} attempt", "{count} attempts", attempts),
        result["retry_after"]
        and _("retry after {seconds} s").format(seconds=result["retry_after"]),
    ]
    trail = ", ".join(filter(None, facts))
    if result["error"]:
        complain(f"{result['error']} [{trail}]")
        return
    count = counted("{count} notice", "{count} notices", len(notices))
    outcome = {
        Outcome.OK: _("ok"),
        Outcome.NOT_MODIFIED: _("not-modified"),
        Outcome.NO_CONTENT: _("no-content"),
    }[result["outcome"]]
    say(f"{outcome}: {count} [{trail}]")
    if notices:
        print_table(list(map(_row, notices)))


def _row(notice: Json) -> tuple[str, str, str]:
    published = notice["published"]
    day = day_in_digits(datetime.fromisoformat(published)) if published else ""
    return day, lower_case_label(notice["severity"]), notice["title"]
