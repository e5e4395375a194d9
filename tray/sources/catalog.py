"""Which source stands behind a feed."""

from tray.config.settings import Feed, resolved_address
from tray.machine.data_sets import DATA_SETS
from tray.machine.watch import ScanTarget
from tray.model.notices import SourceKind
from tray.profile.profile import Profile
from tray.sources.advisories import AdvisorySource
from tray.sources.data_set import DataSetSource
from tray.sources.portage_news import NewsSource
from tray.sources.secrets import SecretStore
from tray.sources.source import Source
from tray.sources.web import WebSource


def source_of(profile: Profile, feed: Feed, secrets: SecretStore | None = None) -> Source:
    """`secrets` is needed only to read a private feed."""

    def secret_of(private: Feed) -> str:
        assert secrets
        return secrets.get(private)

    if feed.kind is SourceKind.WEB:
        return WebSource(feed, secret_of)
    if feed.kind is SourceKind.PORTAGE_NEWS:
        return NewsSource(profile.settings.system_root)
    if data_set := DATA_SETS.get(feed.kind):
        mirror = resolved_address(
            getattr(profile.settings, data_set.mirror), profile.paths.config.parent
        )
        return DataSetSource(data_set, mirror or data_set.url, profile.paths.copies_of(feed.kind))
    return AdvisorySource(ScanTarget.of(profile, feed.kind), profile.store.path)
