"""Concerns, which are things about this machine that need the user, and when to announce them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.model.plans import Cure

DAILY, WEEKLY, MONTHLY = timedelta(days=1), timedelta(days=7), timedelta(days=30)


class ConcernKind(StrEnum):
    """What a concern is about, listed with the most urgent first. The values appear in JSON."""

    EXPLOITED = "exploited"
    UNFINISHED = "unfinished-update"
    BUSY = "busy"
    FIX = "fix"
    RESTART = "restart"
    UPDATER = "updater"
    DOUBT = "doubt"
    ROUTINE = "routine-updates"
    NO_MORE_FIXES = "no-more-fixes"
    RELEASE_END = "release-end"

    @property
    def is_about_findings(self) -> bool:
        """Whether concerns of this kind are about vulnerable packages.

        Notices announce these first, and the usual upgrade ends them.
        """
        return self in (ConcernKind.EXPLOITED, ConcernKind.FIX)


class ConcernTimes(NamedTuple):
    """When a concern was first seen and last announced. `tell_at` overrides its usual times."""

    since: datetime
    told: datetime | None = None
    tell_at: datetime | None = None


class Concern(NamedTuple):
    """Something about this machine that needs the user, with the rules for announcing it.

    It is first announced once it has lasted for `wait` and `not_before` has come. It is repeated at
    the interval `again`, or never if that is None. With no `wait` it is never announced by itself.
    The `subject` distinguishes it from others of its kind for as long as it lasts.
    """

    kind: ConcernKind
    subject: str
    problem: Problem
    cure: Cure | None = None
    wait: timedelta | None = timedelta()
    again: timedelta | None = None
    not_before: datetime | None = None
    telling: ConcernTimes | None = None

    @property
    def key(self) -> str:
        return f"{self.kind} {self.subject}".strip()

    def is_ripe(self, now: datetime) -> bool:
        """Whether the time for the concern's first announcement has come.

        A start time saved by a clock that was far ahead does not delay the announcement.
        """
        since = self.telling.since if self.telling else now
        has_lasted = self.wait is not None and abs(now - since) >= self.wait
        return has_lasted and (self.not_before or now) <= now

    def is_due(self, now: datetime) -> bool:
        _since, told, tell_at = self.telling or ConcernTimes(now)
        if tell_at:
            return not now < tell_at <= now + DAILY
        if told and (self.again is None or abs(now - told) < self.again):
            return False
        return self.is_ripe(now)


def due_among(concerns: Sequence[Concern], now: datetime) -> list[Concern]:
    """Returns the concerns to announce now.

    A due reminder brings along those that repeat at least as often, so that they arrive together.
    """
    due = [each for each in concerns if each.is_due(now)]
    repeats = (e for e in due if e.kind.is_about_findings or (e.telling and e.telling.told))
    longest = max(filter(None, (each.again for each in repeats)), default=timedelta())

    def comes_along(concern: Concern) -> bool:
        is_put_off = concern.telling and concern.telling.tell_at
        is_as_often = concern.again is not None and concern.again <= longest
        return is_as_often and not is_put_off and concern.is_ripe(now)

    return [each for each in concerns if each in due or comes_along(each)]
