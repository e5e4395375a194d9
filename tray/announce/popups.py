"""Words the notifications about notices, failing feeds and stored messages. Does no I/O."""

from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime

from tray.base.text import one_line
from tray.formats.incidents import without_state
from tray.i18n.language import N_, _, counted
from tray.model.concerns import Concern
from tray.model.health import FeedStatus, health_words
from tray.model.labels import and_more, listed
from tray.model.notices import AnnounceReason, IncidentState, Severity
from tray.model.restarts import RestartScope
from tray.store.memos import ABOUT_MACHINE, Message
from tray.store.records import StoredNotice

_SUMMARY_LINES = 5
_PREFIXED = {
    AnnounceReason.UPDATED: N_("Updated: {title}"),
    AnnounceReason.REOPENED: N_("Applies again: {title}"),
    AnnounceReason.EXPLOITED: N_("Now exploited: {title}"),
    AnnounceReason.FIXABLE: N_("Now has a fix: {title}"),
}


@dataclass(frozen=True)
class Popup:
    """A notification, in plain text, about `notices`, troubled `feeds`, or a stored `message`.

    `folded` holds the notifications about feeds or messages that were merged into this one for lack
    of room. With `can_update` it offers to run `notice-tray update`, and with `restart` to open the
    desktop's dialog for restarting or logging out. Showing it marks its `concerns` as told.
    `is_muted` turns off its sound, for one that comes during a pause.
    """

    title: str
    body: str
    urgency: Severity = Severity.WARNING
    notices: tuple[StoredNotice, ...] = ()
    feeds: tuple[str, ...] = ()
    message: str | None = None
    source: str = ""
    folded: tuple["Popup", ...] = ()
    can_update: bool = False
    restart: RestartScope | None = None
    concerns: tuple[Concern, ...] = ()
    is_muted: bool = False

    @property
    def subject(self) -> Hashable:
        return tuple(notice.ref for notice in self.notices), self.feeds, self.message

    @property
    def is_remark(self) -> bool:
        """Whether this is only a reply to something that the user did, with nothing stored."""
        return not (self.notices or self.feeds or self.message)

    @property
    def is_about_packages(self) -> bool:
        if not self.notices:
            return (self.message or "").startswith(ABOUT_MACHINE)
        return all(notice.packages for notice in self.notices)

    @property
    def is_ongoing(self) -> bool:
        return any(notice.state is IncidentState.OPEN for notice in self.notices)

    @property
    def is_grave(self) -> bool:
        return self.is_ongoing or self.urgency is Severity.CRITICAL

    @property
    def heading(self) -> str:
        """The title with its source in front, since servers cut or fold a long heading."""
        return f"{self.source}: {self.title}" if self.source else self.title


@dataclass(frozen=True)
class PopupTopic:
    """The subject of one notification: a notice, or all the advisories on some `packages`."""

    notices: tuple[StoredNotice, ...]
    packages: tuple[str, ...] = ()

    @property
    def urgency(self) -> Severity:
        return max(notice.urgency for notice in self.notices)

    @property
    def headline(self) -> str:
        if self.packages:
            return needs_update_words(self.packages)
        return headline(self.notices[0])


def needs_update_words(names: Sequence[str]) -> str:
    return counted(
        "{names} needs a security update",
        "{names} need security updates",
        len(names),
        names=listed(names),
    )


def headline(notice: StoredNotice) -> str:
    if notice.cause is AnnounceReason.REMINDER:
        pattern = _("Reminder: {title}")
    elif notice.state is IncidentState.RESOLVED:
        pattern = _("Resolved: {title}")
    elif notice.exploited and notice.cause is not AnnounceReason.EXPLOITED:
        pattern = _("Being exploited: {title}")
    elif notice.cause is AnnounceReason.ESCALATED:
        is_critical = notice.severity is Severity.CRITICAL
        pattern = _("Now critical: {title}") if is_critical else _("Now warning: {title}")
    else:
        pattern = _(_PREFIXED.get(notice.cause, "")) or "{title}"
    is_over = notice.state is IncidentState.RESOLVED
    return pattern.format(
        title=without_state(notice.title)
        if is_over or (notice.state and notice.cause is AnnounceReason.UPDATED)
        else notice.title
    )


def topic_popup(topic: PopupTopic) -> Popup:
    first = topic.notices[0]
    body = f"{first.summary}\n{one_line(first.reason.words) if first.reason else ''}".strip()
    return Popup(topic.headline, body, topic.urgency, topic.notices, source=first.shown_source)


def summary_popup(topics: Sequence[PopupTopic], *, after_others: bool = False) -> Popup:
    """Returns one notification that counts and lists several topics.

    `after_others` means that other critical notices have just been shown one by one.
    """
    topics = sorted(topics, key=lambda topic: topic.urgency, reverse=True)
    notices = tuple(notice for topic in topics for notice in topic.notices)
    sources = list(dict.fromkeys(notice.shown_source for notice in notices))
    count = len(topics)
    if after_others:
        title = counted("{count} more critical notice", "{count} more critical notices", count)
    else:
        title = counted("{count} new notice", "{count} new notices", count)
    lines = [
        one_line(f"{topic.notices[0].shown_source}: " * (len(sources) > 1) + topic.headline, 80)
        for topic in topics
    ]
    urgency = max(topic.urgency for topic in topics)
    return Popup(title, first_lines(lines), urgency, notices, source=listed(sources))


def trouble_popup(feeds: Sequence[FeedStatus], now: datetime) -> Popup:
    names = tuple(feed.name for feed in feeds)
    if len(feeds) == 1:
        title = _("{feed} is not working").format(feed=feeds[0].label)
        title = _("This machine can't be checked") if feeds[0].kind.lists_advisories else title
        return Popup(title, health_words(feeds[0], now), feeds=names)
    title = counted("{count} feed is not working", "{count} feeds are not working", len(feeds))
    worst_first = sorted(feeds, key=lambda feed: feed.health, reverse=True)
    lines = [f"{feed.label}: {health_words(feed, now)}" for feed in worst_first]
    return Popup(title, first_lines(lines), feeds=names)


def message_popup(message: Message) -> Popup:
    body = "\n".join(line.words for line in message.lines)
    return Popup(message.title.words, body, message=message.name)


def folded_popup(newest: Popup, host: Popup, read: Container[int]) -> Popup:
    """Merges `newest` with `host`, which is on screen, into one notification for both.

    The result leads with `newest`, as that is the reason why the banner appears again. The host's
    notices whose refs are in `read` are left out.
    """
    repeated = {notice.ref for notice in newest.notices}
    older = [n for n in host.notices if n.ref not in read and n.ref not in repeated]
    others = [
        each
        for each in host.folded or (host,)
        if not (each.notices or each.is_remark or each.subject == newest.subject)
    ]
    if not (older or others):
        return newest
    notices = (*newest.notices, *older)
    folded = others if newest.notices or newest.is_remark else [newest, *others]
    is_summary = len(newest.notices) > 1 and not newest.is_about_packages
    by_urgency = sorted(notices, key=lambda notice: notice.urgency, reverse=True)
    sources = list(dict.fromkeys(notice.shown_source for notice in by_urgency))
    if is_summary:
        title, source = _counted(notices), listed(sources)
    else:
        more = len(older) + len(others)
        title = counted(
            "{title} (+{count} more)", "{title} (+{count} more)", more, title=newest.title
        )
        title, source = title, newest.source
    # The body opens with what the title is about, since GNOME shows only its start.
    lines = [one_line(newest.body)] if newest.is_about_packages or not newest.notices else []
    lines += [one_line(f"{each.heading}: {each.body}") for each in others]
    worst = sorted(notices if is_summary else older, key=lambda n: n.urgency, reverse=True)
    has_one_source = sources == [source]
    lines += [
        one_line(f"{n.shown_source}: " * (not has_one_source) + headline(n), 80) for n in worst
    ]
    return Popup(
        title,
        first_lines(lines),
        max(newest.urgency, host.urgency),
        notices,
        feeds=tuple(dict.fromkeys(name for each in folded for name in each.feeds)),
        message=next((each.message for each in folded if each.message), None),
        source=source,
        folded=tuple(folded),
        can_update=newest.can_update or host.can_update,
        restart=newest.restart or host.restart,
        concerns=(*newest.concerns, *host.concerns),
    )


def _counted(notices: Sequence[StoredNotice]) -> str:
    count = len(notices)
    if all(notice.urgency is Severity.CRITICAL for notice in notices):
        return counted("{count} critical notice", "{count} critical notices", count)
    return counted("{count} new notice", "{count} new notices", count)


def first_lines(lines: list[str]) -> str:
    more = len(lines) - _SUMMARY_LINES
    return "\n".join(lines[:_SUMMARY_LINES] + ([and_more(more)] if more > 0 else []))
