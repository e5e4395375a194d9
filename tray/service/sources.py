"""Picks the reader for each feed or machine source, and says when it may be read."""

import ipaddress
from dataclasses import dataclass

from tray.config.settings import Feed
from tray.feeds.sources import NewsSource, SecretStore, WebSource
from tray.fetch.urls import https_origin
from tray.i18n.problem import Problem
from tray.machine.source import MachineSource
from tray.model.checks import Source
from tray.model.notices import SourceKind
from tray.model.schedule import is_rescan_due
from tray.profile.profile import Profile
from tray.service.overlay import judge_if_packages_changed
from tray.service.statuses import AnyState
from tray.store.records import MachineSourceState


@dataclass(frozen=True)
class Network:
    """The state of the network connection. An unknown state counts as the defaults."""

    online: bool = True
    metered: bool = False


def reason_to_wait(url: str | None, network: Network, *, skip_metered: bool) -> Problem | None:
    origin = https_origin(url or "")
    if origin is None or _is_loopback(origin.host):
        return None
    if not network.online:
        return Problem("offline")
    return Problem("metered") if network.metered and skip_metered else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def source_of(profile: Profile, state: AnyState, secrets: SecretStore | None = None) -> Source:
    """Returns the reader for a feed or machine source. Only a private feed needs `secrets`."""

    def secret_of(private: Feed) -> str:
        assert secrets
        return secrets.get(private)

    if isinstance(state, MachineSourceState):
        return MachineSource(profile, state)
    if state.kind is SourceKind.PORTAGE_NEWS:
        return NewsSource(profile.settings.system_root)
    return WebSource(profile.feeds[state.name], state, secret_of)


def catch_up(profile: Profile, *, asked: bool = False) -> list[str]:
    """Returns the names of the built-in sources that need a new scan of their local files.

    First judges notices again if the installed packages have changed.

    Comparing a few timestamps once a tick needs no watches to renew after a rename, and caps the
    scans that a long upgrade can cause. A scan that failed is due again after its backoff, or at
    once if the user has `asked`.
    """
    judge_if_packages_changed(profile)
    changed = []
    for state in (state for feed, state in profile.checks() if feed.is_built_in):
        source, local = source_of(profile, state), state.local
        has_evidence = isinstance(state, MachineSourceState) and state.evidence
        has_begun = state.schedule.last_attempt or has_evidence or not source.address()
        is_due = local.rescan_at and (asked or is_rescan_due(local, profile.clock()))
        stamp = source.stamp() if has_begun else None
        if stamp is not None and (is_due or stamp != local.stamp):
            changed.append(state.name)
    return changed
