"""How each source is doing, as values and in words."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.model.labels import at_time, feed_label
from tray.model.notices import Health, SourceKind


@dataclass(frozen=True)
class FeedStatus:
    """A feed's health and check times, as the front ends show them.

    `due_at` is None when the feed is halted or disabled.
    """

    name: str
    title: str
    url: str
    kind: SourceKind
    group: str
    enabled: bool
    health: Health
    problem: Problem | None
    cautions: tuple[Problem, ...]  # signs that something may have been missed
    warnings: tuple[Problem, ...]  # the cautions, and what was wrong in its last document
    last_success: datetime | None
    due_at: datetime | None
    rescan_at: datetime | None
    needs_secret: bool

    @property
    def label(self) -> str:
        return feed_label(self.kind, self.title)

    @property
    def can_unlock(self) -> bool:
        return self.needs_secret and self.problem == Problem("keyring-locked")

    def is_due(self, now: datetime) -> bool:
        return bool(self.due_at and self.due_at <= now)

    @property
    def next_check(self) -> datetime | None:
        return min(filter(None, (self.due_at, self.rescan_at)), default=None)

    def with_cautions(self, cautions: tuple[Problem, ...]) -> Self:
        cautions = tuple(each for each in cautions if each != self.problem)
        return replace(self, cautions=cautions, warnings=(*cautions, *self.warnings))


def health_words(feed: FeedStatus, now: datetime) -> str:
    """Returns a phrase that says how the feed is doing and, after a failure, what happens next."""
    if feed.health is Health.OK:
        return _("last checked {when}").format(when=at_time(feed.last_success or now, now))
    if feed.health is Health.WAITING and feed.enabled:
        return _("waiting: {detail}").format(detail=health_detail(feed, now))
    return health_detail(feed, now)


def health_detail(feed: FeedStatus, now: datetime) -> str:
    """Returns a phrase like that of `health_words`, for a place that already names the health."""
    problem = feed.problem.words if feed.problem else ""
    if feed.health is Health.PENDING:
        return _("not checked yet")
    if feed.health is Health.OK:
        return _("checked {when}").format(when=at_time(feed.last_success or now, now))
    if feed.health is Health.WAITING:
        return problem
    if feed.next_check is None:
        outlook = _("stopped until you check or edit it")
    else:
        when = _("now") if feed.next_check <= now else at_time(feed.next_check, now)
        is_retrying = feed.health is Health.RETRYING
        outlook = (_("retrying {when}") if is_retrying else _("trying again {when}")).format(
            when=when
        )
    return f"{problem}{'' if problem.endswith('?') else ','} {outlook}"
