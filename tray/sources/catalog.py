"""Which source stands behind a feed."""

from tray.config.settings import Feed, resolved_address
from tray.model import SourceKind
from tray.profile.profile import Profile
from tray.sources import advisories, portage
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
    root, paths = profile.settings.system_root, profile.paths
    match feed.kind:
        case SourceKind.PORTAGE_NEWS:
            return portage.NewsSource(root)
        case SourceKind.GLSA:
            return portage.GlsaSource(root)
        case SourceKind.ADVISORIES:
            urls = profile.settings.advisories_urls
            resolved = [resolved_address(url, paths.config.parent) for url in urls]
            return advisories.AdvisorySource(root, resolved, paths.advisories)
