"""Decides what a fresh document means for the notices that we have. Pure."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from tray.config.settings import Feed
from tray.formats import identity
from tray.model import Document, Notice, NoticeType, PackageRule, Verdict
from tray.store.intake import Entry, KnownEntry, Standing
from tray.store.records import Cause

Judge = Callable[[Sequence[PackageRule]], Verdict | None]  # None when it can't tell
_UNJUDGED = Standing(False, 1, 0, Cause.NEW, False, "the package database could not be read")


@dataclass
class Reconciliation:
    new: list[Entry] = field(default_factory=list)
    kept: list[Entry] = field(default_factory=list)
    left: list[int] = field(default_factory=list)
    updated: int = 0


def reconcile(
    feed: Feed,
    document: Document,
    known: Sequence[KnownEntry],
    judge: Judge,
    *,
    quiet: bool,
    expired: bool,
    inherited: Mapping[str, tuple[bool, bool]],
) -> Reconciliation:
    entries = identity.distinct(document.notices, by_guid=document.trusted_ids)
    match = identity.match_by_guid if document.trusted_ids else identity.match
    pairs = match([m for _, m in entries], [identity.Known(k.marks, k.listed) for k in known])
    taken = {stored.id for stored in known}
    result = Reconciliation()
    # Feeds list the newest first; storing the oldest first keeps that order among equal dates.
    for index, (notice, marks) in reversed(list(enumerate(entries))):
        filtered = filtered_out(feed, notice.title, notice.text)
        if index in pairs:
            stored = known[pairs[index]]
            standing = _judged(stored.standing, notice, judge)
            if expired and stored.standing.matches and not standing.matches:
                continue  # keeps its old conditions: nothing is withdrawn on an expired word
            if cause := _reason_to_repeat(feed, stored, notice, marks):
                standing = _revised(standing, cause)
                result.updated += 1
            result.kept.append(Entry(stored.id, notice, marks, standing, filtered))
        else:
            standing = _judged(_UNJUDGED, notice, judge)
            if notice.guid in inherited:
                read, announced = inherited[notice.guid]
                standing = standing._replace(read=read, announced=int(read or announced))
            elif quiet and not (notice.type is NoticeType.SECURITY and standing.matches):
                standing = standing._replace(read=True)
            new_id = identity.public_id(marks, taken)
            result.new.append(Entry(new_id, notice, marks, standing, filtered))
    # An ordinary feed that comes back empty is more likely broken than emptied.
    if not expired and (entries or document.trusted_ids):
        present = set(pairs.values())
        result.left = [
            stored.ref
            for index, stored in enumerate(known)
            if stored.listed and index not in present and stored.marks.guid not in document.skipped
        ]
    return result


def with_verdict(standing: Standing, verdict: Verdict | None) -> Standing:
    if verdict is None:
        return standing
    comes_to_apply = verdict.applies and not standing.matches
    read = standing.read and not (comes_to_apply and standing.announced < standing.revision)
    return Standing(
        read,
        standing.revision,
        standing.announced,
        standing.cause,
        verdict.applies,
        str(verdict.reason) if verdict.reason else None,
    )


def filtered_out(feed: Feed, title: str, text: str) -> str | None:
    """Why the feed's words leave an entry out, if they do."""
    if not (feed.include or feed.exclude):
        return None
    content = " ".join(f"{title} {text}".casefold().split())
    # Doubt is settled towards announcing: an include word may be part of a longer word.
    if feed.include and not any(word.casefold() in content for word in feed.include):
        return "has none of the feed's include words"
    excluded = next((word for word in feed.exclude if _whole(word).search(content)), None)
    return excluded and f"has the excluded word “{excluded}”"


@lru_cache(maxsize=256)
def _whole(word: str) -> re.Pattern[str]:
    letter = r"[0-9a-z\xe0-\u052f]"  # scripts that put no spaces between words match anywhere
    return re.compile(f"(?<!{letter}){re.escape(word.casefold())}(?!{letter})")


def _judged(standing: Standing, notice: Notice, judge: Judge) -> Standing:
    verdict = Verdict(True, None) if notice.affects is None else judge(notice.affects)
    return with_verdict(standing, verdict)


def _reason_to_repeat(
    feed: Feed, stored: KnownEntry, notice: Notice, marks: identity.Marks
) -> Cause | None:
    if (notice.severity or feed.severity).rank > (stored.own_severity or feed.severity).rank:
        return Cause.ESCALATED
    reworded = (marks.title, marks.words) != (stored.marks.title, stored.marks.words)
    return Cause.UPDATED if feed.announce_updates and reworded else None


def _revised(standing: Standing, cause: Cause) -> Standing:
    never_shown = not standing.read and not standing.announced
    return standing._replace(
        read=False, revision=standing.revision + 1, cause=standing.cause if never_shown else cause
    )
