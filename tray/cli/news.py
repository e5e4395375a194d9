"""Shows the distribution's news before the upgrade that it may be about."""

import re
import sys
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

import click

from tray.base.text import one_line
from tray.cli.context import open_keyring
from tray.cli.output import say
from tray.config.presets import preset_named
from tray.i18n.language import _, day
from tray.machine.packages import PackageSection
from tray.machine.status import MachineStatus
from tray.model.labels import listed
from tray.model.plans import Step, StepPhase
from tray.profile.profile import Profile
from tray.service.runner import check_and_wait
from tray.service.statuses import feed_statuses
from tray.store.records import NoticeFilter, StoredNotice
from tray.subscribe.advisories import watched_preset
from tray.systems.detection import PackageManagers

_WORD = re.compile(r"[a-z0-9][a-z0-9@._+-]*[a-z0-9+]")
_VERSION = re.compile(r"-\d.*")
# Words of English, or of the distribution's name, that are also packages.
_EVERYDAY = re.compile(r"arch linux|\b(?:at|base|file|less|make|patch|time|which)\b")
_LONGEST_TEXT = 4000


def show_news(
    profile: Profile, status: MachineStatus, steps: Sequence[Step], *, is_repeat: bool
) -> bool:
    """Shows the distribution's news, and returns whether the upgrade's steps may run.

    With `is_repeat`, only what is still unread is shown.
    """
    release = status.release
    own = [
        s for s in steps if release and s.manager == release.manager and s.phase > StepPhase.SET_UP
    ]
    if not (own and release and (preset := preset_named(release.news))):
        return True
    if not (feed := watched_preset(profile.settings, preset)):
        advice = _("Read {url} before you upgrade. To see it here, run: notice-tray add {name}")
        say(advice.format(url=preset.feed.url, name=preset.feed.name))
        return True
    check_and_wait(profile, open_keyring(), [feed.name] * feed.enabled, asked=True)
    problem = next(each.problem for each in feed_statuses(profile) if each.name == feed.name)
    if problem:
        say(_("Warning: the news could not be checked: {problem}").format(problem=problem.words))
    since = PackageManagers(status.root).last_upgrade(release.manager)
    items = _items(profile, status, feed.name, since, only_unread=is_repeat)
    for notice, names in items.items():
        say("\n".join(_lines(profile, notice, names)))
    if not ((items or problem) and sys.stdin.isatty()):
        return True
    is_confirmed = click.confirm(_("Go on with the upgrade?"), default=False)
    if is_confirmed and (unread := [each for each in items if not each.read]):
        profile.store.marking.read(unread)
    return is_confirmed


def packages_named(title: str, installed: Collection[str]) -> list[str]:
    """Returns the installed packages that a title names. Its first word may name a family."""
    words = _WORD.findall(_EVERYDAY.sub(" ", title.lower()))
    names = {*words, *(_VERSION.sub("", word) for word in words)}
    family = tuple(f"{word}-" for word in words[:1])
    return sorted(name for name in installed if name in names or name.startswith(family))


def _items(
    profile: Profile, status: MachineStatus, feed: str, since: datetime | None, *, only_unread: bool
) -> dict[StoredNotice, list[str]]:
    """Returns the news to show, each with the packages that it names. Those with any come first.

    What a feed had when it was added counts as read, so a read item is shown too. An unread one
    from before the last upgrade may be about a package that has only now reached the mirror.
    """
    entries = profile.store.inventories.entries()
    installed = {name for each in entries for name in (each.name, each.source)}
    waiting = {name for each in status.waiting for name in (each.package, each.source)}
    waiting |= {
        name for each in status.packages(PackageSection.OPEN) for name in (each.name, each.source)
    }
    items = {}
    for notice in profile.store.notices.select(
        NoticeFilter(feeds=(feed,), unread_only=only_unread)
    ):
        names = packages_named(notice.title, installed)
        is_recent = not since or notice.dated >= since
        if is_recent or (not notice.read and not waiting.isdisjoint(names)):
            items[notice] = names
    return dict(sorted(items.items(), key=lambda item: not item[1]))


def _lines(profile: Profile, notice: StoredNotice, names: Sequence[str]) -> Iterator[str]:
    yield f"{day(notice.dated.astimezone())}  {one_line(notice.title)}"
    if names:
        yield "  " + _("This may concern your {names}.").format(names=listed(names, 8))
    if names or not notice.read:
        text = profile.store.notices.text(notice.ref)[:_LONGEST_TEXT]
        yield from (f"  {line}" for line in text.splitlines())
    yield f"  {notice.url}\n" if notice.url else ""
