"""What a feed's filters and the user's rules make of a notice. Pure."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from tray.config.settings import Feed, Rule, RuleEffect
from tray.formats.titles import is_prerelease
from tray.i18n.problem import Problem
from tray.model.notices import Severity
from tray.store.records import RuleOutcome

_LETTER = r"[0-9a-z\xe0-\u052f]"  # scripts that put no spaces between words match anywhere
_STAR = r"\S{0,256}?"  # bounded, so that an endless word costs no more than many short ones
_UNTOUCHED = RuleOutcome()


class NoticeText:
    """A notice's title and text, prepared for matching when first needed."""

    def __init__(self, title: str, text: str) -> None:
        self._title, self._text = title, text

    @cached_property
    def title(self) -> str:
        return _folded(self._title)

    @cached_property
    def text(self) -> str:
        return _folded(self._text)


def treatment_of(
    feed: Feed,
    rules: Sequence[Rule],
    title: str,
    text: str,
    url: str | None = None,
    state: str | None = None,
) -> RuleOutcome:
    """Returns whether a notice is hidden, silenced or given another severity.

    The feed's own filters come first. Then the first rule that fits decides.
    """
    words = NoticeText(title, text)
    if not feed.prereleases and is_prerelease(title, url):
        return RuleOutcome(Problem("prerelease"))
    if left_out := _filtered_out(feed, words):
        return RuleOutcome(left_out)
    for number, rule in enumerate(rules, 1):
        if fits(rule, feed, words, state):
            if rule.then is RuleEffect.HIDE:
                shown = (
                    ", ".join(
                        (*rule.title, *rule.text) or (*rule.feeds, *rule.groups, *rule.states)
                    )
                    or "*"
                )
                return RuleOutcome(Problem("hidden-by-rule", number=number, words=shown))
            if rule.then is RuleEffect.URGENT:
                return RuleOutcome(severity=Severity.CRITICAL, is_urgent=True)
            return RuleOutcome(
                silent=rule.then is RuleEffect.SILENT, severity=Severity.named(rule.then)
            )
    return _UNTOUCHED


def fits(rule: Rule, feed: Feed, words: NoticeText, state: str | None) -> bool:
    is_named = feed.name.casefold() in map(str.casefold, rule.feeds)
    return (
        (is_named or not (rule.feeds or rule.groups) or any(map(feed.is_in, rule.groups)))
        and (not rule.states or state in rule.states)
        and (not rule.title or any(_has(words.title, phrase) for phrase in rule.title))
        and (not rule.text or any(_has(words.text, phrase) for phrase in rule.text))
    )


def _filtered_out(feed: Feed, words: NoticeText) -> Problem | None:
    if not (feed.include or feed.exclude):
        return None
    content = f"{words.title} {words.text}"
    # Doubt is settled towards announcing: an include word may be part of a longer word.
    if feed.include and not any(word.casefold() in content for word in feed.include):
        return Problem("not-included")
    excluded = next((word for word in feed.exclude if _has(content, word, stars=False)), None)
    return Problem("excluded", word=excluded) if excluded else None


def _has(content: str, phrase: str, *, stars: bool = True) -> bool:
    longest_part, pattern = _compiled(phrase, stars)
    return longest_part in content and bool(pattern.search(content))


@lru_cache(maxsize=2048)
def _compiled(phrase: str, stars: bool) -> tuple[str, re.Pattern[str]]:
    """Returns the longest literal part of a phrase, and the pattern that matches the phrase.

    Every match holds that part, and looking for it first is far quicker.
    """
    parts = _folded(phrase).split("*") if stars else [_folded(phrase)]
    first, *middle = map(re.escape, parts)
    last = middle.pop() if middle else None
    # Each middle part is taken where it first fits. Trying others could take exponential time.
    pattern = first + "".join(f"(?>{_STAR}{part})" for part in middle)
    pattern += f"{_STAR}{last}" if last else ""
    start = f"(?<!{_LETTER})" if parts[0] else ""
    end = f"(?!{_LETTER})" if parts[-1] else ""
    return max(parts, key=len), re.compile(start + pattern.removeprefix(_STAR) + end)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
