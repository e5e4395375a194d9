"""Turning this machine's advisories on."""

from pathlib import Path
from typing import NamedTuple

from tray.config.presets import Preset, preset_named, presets_for, presets_shown
from tray.config.settings import Feed, Settings
from tray.fetch.urls import https_origin
from tray.i18n.language import _
from tray.model.notices import NoticeType
from tray.subscribe.trial import address_key
from tray.systems.browsers.publishers import ARCHIVE_URL
from tray.systems.cisa import KEV_MIRROR, KEV_URL
from tray.systems.detection import offer


def offer_words(settings: Settings) -> str:
    """Returns the text that offers advisories, naming the system and the site to be contacted.

    On an unsupported system, the text says why there are none.
    """
    offered = offer(settings.system_root)
    if offered.unsupported:
        words = offered.unsupported.words
        keeps_case = offered.system and words.startswith(offered.system)  # such as openSUSE
        return f"{words if keeps_case else words[0].upper() + words[1:]}."
    origins = filter(None, map(https_origin, settings.advisories_urls))
    sites = (
        ", ".join(dict.fromkeys(map(str, origins))) if settings.advisories_urls else offered.site
    )
    if sites:
        pattern = _(
            "The advisories for {system} are fetched from {site}, and matched on this machine. "
            "Nothing about it is sent."
        )
    else:
        pattern = _("The advisories for {system} are read from files on this machine.")
    words = pattern.format(system=offered.system, site=sites)
    lists = _("The package lists are fetched from your mirror, {site}, every few hours.")
    return f"{words} {lists.format(site=offered.mirror)}" if offered.mirror else words


def catalog_words(settings: Settings) -> str:
    """Returns the text that explains CISA's catalog, and names the site to be contacted."""
    url = settings.advisories_exploited_url
    site = _("{site}, or from its mirror at {mirror} if that refuses").format(
        site=_site(KEV_URL), mirror=_site(KEV_MIRROR)
    )
    return _(
        "CISA's catalog tells which flaws are being exploited. Once a day, it is fetched whole"
        " from {site}."
    ).format(site=_site(url) if url else site)


def mozilla_words(settings: Settings) -> str:
    """Returns the text that names the site of Mozilla's advisories, and what that site learns."""
    if offer(settings.system_root).mirror is None:
        pattern = _(
            "If Firefox or Thunderbird is installed as a Snap, a Flatpak or Mozilla's own package,"
            " Mozilla's advisories are fetched once a day from {site}. That site can then guess"
            " that you have one of them."
        )
    else:
        pattern = _(
            "If Firefox or Thunderbird is installed, Mozilla's advisories are fetched once a day"
            " from {site}. That site can then guess that you have one of them."
        )
    return pattern.format(site=_site(settings.advisories_mozilla_url or ARCHIVE_URL))


def _site(url: str) -> str:
    return str(https_origin(url) or url)


def superseded_feed(settings: Settings) -> Feed | None:
    """Returns the watched feed, if any, that announces all of this distribution's advisories."""
    preset = preset_named(offer(settings.system_root).replaces_preset or "")
    return watched_preset(settings, preset) if preset else None


def watched_preset(settings: Settings, preset: Preset) -> Feed | None:
    """Returns the user's feed that has the preset's address, or else its name."""
    address = address_key(preset.on(settings.system_root).feed.url)
    same = (feed for feed in settings.feeds if address_key(feed.url) == address)
    return next(same, next((f for f in settings.feeds if f.name == preset.feed.name), None))


class SuggestedPreset(NamedTuple):
    """A preset to offer to the user, and whether it is ticked at first."""

    preset: Preset
    ticked: bool


def suggestions(root: Path) -> list[SuggestedPreset]:
    """Returns the system's own presets, ticked, and those of others with its package manager.

    A security feed repeats the machine's advisories and adds some that don't apply, so it is ticked
    only on a system whose advisories can't be watched.
    """
    own, has_advisories = presets_for(root), not offer(root).unsupported
    ticked = [p for p in own if not (has_advisories and p.feed.type is NoticeType.SECURITY)]
    return [SuggestedPreset(p, p in ticked) for p in presets_shown(root) if p in own or p.is_niche]
