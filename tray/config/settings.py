"""The user's settings, and the config key behind each. docs/configuration.md explains them."""

import os
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import Self

from tray.config import kinds
from tray.config.keys import SettingsPage, key
from tray.config.kinds import FLAG, INTERVAL, TEXT, WORDS, QuietHours, labelled, one_of, some_of
from tray.fetch.urls import local_path
from tray.i18n.language import N_
from tray.i18n.problem import Problem
from tray.model.notices import FeedGenre, IncidentState, NoticeType, Severity, SourceKind
from tray.systems.detection import advisory_source
from tray.systems.portage.layout import has_portage

STATUS_INTERVAL = timedelta(minutes=10)
_COMMAS = N_("Words, separated by commas")


class Auth(StrEnum):
    """How a feed's secret is sent to its server, if it has one."""

    NONE = "none"
    BEARER = "bearer"
    BASIC = "basic"


class RuleEffect(StrEnum):
    """What a rule does to the notices that it fits."""

    HIDE = "hide"
    SILENT = "silent"
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"
    URGENT = "urgent"


class AnnounceMode(StrEnum):
    """Whether to notify only when the user must act, or also for automatic updates."""

    NEEDED = "needed"
    ALL = "all"


_ANNOUNCE = one_of(
    {
        AnnounceMode.NEEDED: N_("Only when I am needed"),
        AnnounceMode.ALL: N_("Also for automatic updates"),
    }
)
_AUTH = one_of({Auth.NONE: N_("None"), Auth.BEARER: N_("Token"), Auth.BASIC: N_("Password")})
_TYPE = one_of(labelled(reversed(NoticeType)))
_TYPE = replace(
    _TYPE, choices={None: N_("Release or news, by the feed's content"), **_TYPE.choices}
)
_UPDATES = replace(
    FLAG,
    shape=kinds.EditorKind.ONE_OF,
    choices={None: N_("Only of an ongoing incident"), True: N_("Always"), False: N_("Never")},
)
_EFFECT = one_of(
    {
        RuleEffect.HIDE: N_("Hide it"),
        RuleEffect.SILENT: N_("List it, with no notification"),
        RuleEffect.INFO: N_("Treat it as info"),
        RuleEffect.WARNING: N_("Treat it as a warning"),
        RuleEffect.CRITICAL: N_("Treat it as critical"),
        RuleEffect.URGENT: N_("Treat it as critical, even in a pause"),
    }
)


def resolved_address(address: str, folder: Path) -> str:
    """Returns the address, made absolute if it is a relative path or starts with ~."""
    if not address or address.lower().startswith("file:") or local_path(address) is None:
        return address
    return str(folder / os.path.expanduser(address))


@dataclass(frozen=True)
class Feed:
    """The settings of one feed, or of a built-in source.

    The order of the keys is part of the stored `settings_hash`, so new keys go at the end.
    """

    name: str = key(
        "", kinds.NAME, SettingsPage.FEED, N_("&Name"), N_("From the feed's title"), place=-1
    )
    url: str = key(
        "",
        kinds.ADDRESS,
        SettingsPage.FEED,
        N_("&Address"),
        N_("A feed, a page that links one, or a file"),
        place=-2,
    )
    interval: timedelta | None = key(
        None, INTERVAL, SettingsPage.FEED, N_("&Check every"), N_("The general interval")
    )
    severity: Severity = key(
        Severity.INFO, one_of(labelled(Severity)), SettingsPage.NOTICES, N_("&Severity")
    )
    type: NoticeType | None = key(None, _TYPE, SettingsPage.NOTICES, N_("T&ype"))
    announce_updates: bool | None = key(
        None, _UPDATES, SettingsPage.NOTICES, N_("Announce changed &words")
    )
    include: tuple[str, ...] = key((), WORDS, SettingsPage.NOTICES, N_("Only w&ith"), _COMMAS)
    exclude: tuple[str, ...] = key((), WORDS, SettingsPage.NOTICES, N_("Ne&ver with"), _COMMAS)
    max_size: int = key(2**20, kinds.SIZE, SettingsPage.ACCESS, N_("Largest si&ze"), place=1)
    auth: Auth = key(Auth.NONE, _AUTH, SettingsPage.ACCESS, N_("A&uthentication"), place=-2)
    username: str = key("", TEXT, SettingsPage.ACCESS, N_("Use&r name"), place=-2)
    notify: bool = key(
        True, FLAG, SettingsPage.NOTICES, N_("Show a notification for each new ent&ry"), place=1
    )
    enabled: bool = key(True, FLAG, SettingsPage.FEED, N_("C&heck this feed"))
    title: str = key(
        "", TEXT, SettingsPage.FEED, N_("&Shown as"), N_("The feed's own title"), place=-1
    )
    group: str = key("", TEXT, SettingsPage.FEED, N_("&Group"), N_("None"), place=-1)
    ca_file: str = key(
        "",
        TEXT,
        SettingsPage.ACCESS,
        N_("&Private CA"),
        N_("A PEM file, trusted for this feed alone"),
    )
    prereleases: bool = key(
        True, FLAG, SettingsPage.NOTICES, N_("Keep alphas, &betas and release candidates"), place=2
    )
    user_agent: str = key(
        "",
        kinds.HEADER,
        SettingsPage.ACCESS,
        N_("User a&gent"),
        N_("For a site that admits only browsers"),
        place=2,
    )
    kind: SourceKind = SourceKind.WEB
    is_named: bool = field(default=True, compare=False)  # false if the config gives it no name

    @property
    def is_built_in(self) -> bool:
        return self.kind is not SourceKind.WEB

    def is_in(self, group: str) -> bool:
        """Returns whether the feed is in this group, or in a group below it."""
        return f"{self.group}/".casefold().startswith(f"{group.strip('/')}/".casefold())

    def type_as(self, genre: FeedGenre) -> NoticeType:
        return self.type or (NoticeType.RELEASE if genre is FeedGenre.RELEASES else NoticeType.NEWS)

    def resolved_in(self, folder: Path) -> Self:
        url, ca_file = (resolved_address(each, folder) for each in (self.url, self.ca_file))
        is_same = (url, ca_file) == (self.url, self.ca_file)
        return self if is_same else replace(self, url=url, ca_file=ca_file)


@dataclass(frozen=True)
class Rule:
    """A user's rule: which notices it fits, and what `then` happens to them."""

    feeds: tuple[str, ...] = key(
        (),
        WORDS,
        SettingsPage.RULE,
        N_("In these &feeds"),
        N_("With none ticked, in all feeds."),
        place=1,
    )
    title: tuple[str, ...] = key((), WORDS, SettingsPage.RULE, N_("&Title has any of"), _COMMAS)
    text: tuple[str, ...] = key((), WORDS, SettingsPage.RULE, N_("Te&xt has any of"), _COMMAS)
    then: RuleEffect | None = key(None, _EFFECT, SettingsPage.RULE, N_("T&hen"), place=2)
    groups: tuple[str, ...] = key(
        (), WORDS, SettingsPage.RULE, N_("Or in these &groups"), _COMMAS, place=1
    )
    states: tuple[IncidentState, ...] = key(
        (),
        some_of(labelled(IncidentState)),
        SettingsPage.RULE,
        N_("Only &incidents that are"),
        N_("With none ticked, any notice."),
        place=1,
    )


def _has_own_advisories(root: Path) -> bool:
    return advisory_source(root) is SourceKind.ADVISORIES


@dataclass(frozen=True)
class Settings:
    """Everything that config.toml sets, and the warnings from reading it."""

    interval: timedelta = key(
        timedelta(hours=6),
        INTERVAL,
        SettingsPage.GENERAL,
        N_("Check feeds &every"),
        N_("Such as 30m, 6h or 1d"),
    )
    mute: tuple[NoticeType, ...] = key(
        (),
        kinds.MUTED_TYPES,
        SettingsPage.NOTIFICATIONS,
        "",
        N_("Muted notices are still listed. Security is never muted."),
    )
    downgrade_critical: bool = key(
        False, FLAG, SettingsPage.NOTIFICATIONS, N_("Send critical notices at normal &urgency")
    )
    quiet_hours: QuietHours | None = key(
        None,
        kinds.QUIET_HOURS,
        SettingsPage.NOTIFICATIONS,
        N_("&Quiet hours"),
        N_("Such as 22:00-07:00"),
    )
    on_notice: tuple[str, ...] = key(
        (),
        kinds.COMMAND,
        SettingsPage.NOTIFICATIONS,
        N_("Also run this &program"),
        N_("It gets each notice as JSON on its standard input"),
    )
    skip_metered: bool = key(
        True, FLAG, SettingsPage.GENERAL, N_("Hold scheduled checks on a metered &connection")
    )
    hide_idle_icon: bool = key(
        False,
        FLAG,
        SettingsPage.GENERAL,
        N_("Show the &icon only when something is unread or wrong"),
    )
    monochrome_icon: bool = key(False, FLAG, SettingsPage.GENERAL, N_("Use a m&onochrome icon"))
    advisories_enabled: bool = key(
        False,
        FLAG,
        SettingsPage.MACHINE,
        N_("&Watch the security advisories for the installed packages"),
        table="advisories",
        relevant=_has_own_advisories,
    )
    advisories_urls: tuple[str, ...] = key(
        (),
        kinds.ADDRESSES,
        SettingsPage.MACHINE,
        N_("Mirror or fi&les"),
        N_("The distribution's own addresses"),
        table="advisories",
        relevant=_has_own_advisories,
    )
    advisories_exploited: bool = key(
        False,
        FLAG,
        SettingsPage.MACHINE,
        N_("Put flaws that are known to be e&xploited first"),
        N_("The catalog is fetched from cisa.gov once a day."),
        table="advisories",
    )
    advisories_exploited_url: str = key(
        "",
        kinds.ADDRESS_OR_NONE,
        SettingsPage.MACHINE,
        N_("&Catalog mirror"),
        N_("CISA's own address"),
        table="advisories",
    )
    advisories_announce: AnnounceMode = key(
        AnnounceMode.NEEDED, _ANNOUNCE, SettingsPage.MACHINE, N_("Notif&y"), table="advisories"
    )
    advisories_mozilla_url: str = key(
        "",
        kinds.ADDRESS_OR_NONE,
        SettingsPage.MACHINE,
        N_("Mo&zilla mirror"),
        N_("Mozilla's own archive, at github.com"),
        table="advisories",
    )
    gentoo_news: bool = key(
        True,
        FLAG,
        SettingsPage.MACHINE,
        N_("Show unread &Portage news"),
        table="gentoo",
        relevant=has_portage,
    )
    gentoo_glsa: bool = key(
        True,
        FLAG,
        SettingsPage.MACHINE,
        N_("Show &security advisories that affect this system"),
        table="gentoo",
        relevant=has_portage,
    )
    system_root: Path = key(Path("/"), kinds.ROOT, SettingsPage.MACHINE, N_("System roo&t"))
    feeds: tuple[Feed, ...] = ()
    rules: tuple[Rule, ...] = ()
    warnings: tuple[Problem, ...] = field(default=(), compare=False)

    def interval_of(self, feed: Feed, genre: FeedGenre) -> timedelta:
        is_status = genre is FeedGenre.STATUS
        return feed.interval or (
            min(self.interval, STATUS_INTERVAL) if is_status else self.interval
        )
