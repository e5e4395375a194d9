"""Conditions on notices, in SQL.

A partial index serves a query only if that repeats the index's conditions word for word.
"""

import re
from typing import Any

from tray.model.notices import Severity
from tray.store.columns import to_json
from tray.store.records import NoticeFilter

APPLIES = "matches AND NOT withdrawn AND left_out IS NULL"
WATCHED = "+feed NOT IN (SELECT name FROM feeds WHERE retired_at IS NOT NULL)"
SHOWN = f"duplicate_of IS NULL AND {WATCHED}"
UNREAD = f"NOT read AND snoozed_until IS NULL AND {APPLIES} AND {SHOWN}"
UNANNOUNCED = f"announced < revision AND {UNREAD}"
OF_MACHINE = "+feed IN (SELECT name FROM feeds WHERE kind IN ('glsa', 'advisories'))"
ONGOING = "state = 'open' AND left_at IS NULL AND +feed IN (SELECT name FROM feeds WHERE enabled)"
# An open incident has no known state once it has left its feed, or the feed is disabled.
STATE = f"iif(state = 'open' AND NOT ({ONGOING}), NULL, state)"
_MOST_SEARCH_WORDS = 16


def conditions_of(selection: NoticeFilter) -> tuple[str, dict[str, Any]]:
    parameters: dict[str, Any] = {"state": selection.state, "feeds": to_json(selection.feeds)}
    severities = ", ".join(f"'{each}'" for each in Severity if each >= selection.severity)
    optional = {
        "NOT read AND snoozed_until IS NULL": selection.unread_only,
        "snoozed_until IS NOT NULL": selection.snoozed_only,
        "left_out IS NOT NULL": selection.hidden_only,
        APPLIES: not (selection.inapplicable_too or selection.hidden_only),
        "+feed IN (SELECT value FROM json_each(:feeds))": selection.feeds is not None,
        f"severity IN ({severities})": selection.severity is not Severity.INFO,
        f"{STATE} = :state": selection.state,
        f"NOT {OF_MACHINE}": selection.without_machine,
        "+ref <= :last_ref AND NOT (revision > 1 AND dated > :moment)": selection.horizon,
    }
    if horizon := selection.horizon:
        parameters |= {"last_ref": horizon.last_ref, "moment": horizon.moment.timestamp()}
    words = selection.search.split()[:_MOST_SEARCH_WORDS]
    # The ASCII part of a word needs one pass where its cases need several, so it goes first.
    parts = [max(re.findall("[!-~]*", word), key=len) for word in words]
    wanted = filter(None, dict.fromkeys((*parts, *words)))
    conditions = [_containing(word[:200], parameters) for word in wanted]
    conditions += [SHOWN, *(condition for condition, is_on in optional.items() if is_on)]
    return " AND ".join(conditions), parameters


def _containing(word: str, parameters: dict[str, Any]) -> str:
    """Returns the SQL condition that a notice contains the word, and adds its `parameters`.

    LIKE ignores the case of ASCII letters only, so a word such as "Über" is also tried in lower,
    upper and title case.
    """
    spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.title()}
    tests = []
    for spelling in spellings:
        name = f"word{len(parameters)}"
        escaped = spelling.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        parameters[name] = f"%{escaped}%"
        like = f"LIKE :{name} ESCAPE '!'"
        tests += [f"{column} {like}" for column in ("title", "id", "text", "cves")]
        tests.append(f"+feed IN (SELECT name FROM feeds WHERE name {like} OR label {like})")
    return f"({' OR '.join(tests)})"
