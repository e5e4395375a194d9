"""fetch."""

import math

import click

from tray.check.schedule import expiry_problem
from tray.cli.context import json_option
from tray.cli.output import (
    EXIT_FAILED,
    EXIT_RETRY,
    Json,
    complain,
    notice_json,
    print_json,
    print_table,
    say,
)
from tray.config.keys import FEED_KEYS
from tray.errors import UnreadableError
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
from tray.profile.profile import wall_clock
from tray.text import counted

_EXIT_CODES = {"retry": EXIT_RETRY, "fail": EXIT_FAILED}


def _seconds(text: str) -> float:
    if not 0 < (seconds := float(text)) < math.inf:
        raise ValueError("must be a number of seconds above zero")
    return seconds


@click.command("fetch")
@click.argument("source")
@click.option("--etag", metavar="E", help="Ask only for a body with another ETag.")
@click.option("--timeout", metavar="S", type=_seconds, default="30", help="Seconds in all [30].")
@click.option(
    "--retries", metavar="N", type=click.IntRange(0), default=5, help="Quick retries [5]."
)
@click.option(
    "--max-size", metavar="SIZE", type=FEED_KEYS["max_size"], default="1MiB", help="[1MiB]"
)
@json_option
def fetch_command(
    source: str, etag: str | None, timeout: float, retries: int, max_size: int, as_json: bool
) -> int:
    """Fetch and parse one feed; store nothing. A SOURCE of - is standard input."""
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
        )
        result |= _trail(fetched) | {"etag": fetched.validators.etag}
        result |= _parsed(fetched) | {"outcome": fetched.outcome}
    except FetchError as error:
        advice = (
            "; raise it with --max-size or max_size" if isinstance(error, TooLargeError) else ""
        )
        outcome = "retry" if isinstance(error, RetryableError) else "fail"
        result |= _trail(error) | {"outcome": outcome, "error": f"{error}{advice}"}
        result["retry_after"] = math.ceil(error.retry_after)
    except UnreadableError as error:
        result["error"] = f"{result['url']}: {error}"
    (print_json if as_json else _print_fetch)(result)
    return _EXIT_CODES.get(result["outcome"], 0)


def _trail(ending: Fetched | FetchError) -> Json:
    return {"status": ending.status, "bytes": ending.size, "attempts": ending.attempts}


def _parsed(fetched: Fetched) -> Json:
    if fetched.outcome is not Outcome.OK:
        return {}
    document = parse_feed(fetched.body, fetched.url, fetched.content_type)
    warnings = list(map(str, document.warnings))
    if expired := expiry_problem(document.expires, wall_clock()):
        warnings.append(expired)
    taken: set[str] = set()
    entries = identity.distinct(document.notices, by_guid=document.trusted_ids)
    # Oldest first, as a check names them.
    notices = [notice_json(identity.public_id(marks, taken), n) for n, marks in reversed(entries)]
    return {"warnings": warnings, "notices": notices[::-1]}


def _print_fetch(result: Json) -> None:
    for warning in result["warnings"]:
        complain(f"warning: {warning}")
    facts = [f"status {result['status']}"] if result["status"] else []
    facts += [counted(result["bytes"], "byte"), counted(result["attempts"], "attempt")]
    facts += [f"retry after {result['retry_after']} s"] if result["retry_after"] else []
    if result["error"]:
        complain(f"{result['error']} [{', '.join(facts)}]")
        return
    say(f"{result['outcome']}: {counted(len(result['notices']), 'notice')} [{', '.join(facts)}]")
    if result["notices"]:
        print_table(
            [((n["published"] or "")[:10], n["severity"], n["title"]) for n in result["notices"]]
        )
