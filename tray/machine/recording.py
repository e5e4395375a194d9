"""The one way in which findings are written."""

from collections.abc import Collection

from tray.findings import Difference
from tray.machine.changes import Change, changes, touched
from tray.store import Store


def record(store: Store, difference: Difference, known_origins: Collection[str]) -> list[Change]:
    """With no origin known from before, notices may be missing, so all count as changed."""
    feed, findings = difference.feed, store.findings
    ids = {*touched(difference), *(() if known_origins else findings.advisory_ids(feed))}
    advisories = findings.advisories(feed, ids) | {new.id: new for new in difference.advisories}
    found = list(changes(findings.of_advisories(feed, ids), advisories, difference, known_origins))
    findings.write(difference)
    return found
