"""What a Flatpak remote offers, from the lists that Flatpak has cached.

`flatpak remote-ls --cached` is not used, since it makes a request when part of the cache is gone.
"""

import base64
import hashlib
import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.systems.fields import modified
from tray.systems.flatpak import gvariant
from tray.systems.flatpak.gvariant import CONTAINER, NUMBER, TEXT
from tray.systems.flatpak.installations import FlatpakInstallation, local_summary
from tray.systems.unpacking import unpacked
from tray.systems.xml_records import records

_LARGEST_LIST = 128 * 2**20
_DAMAGE = (UnreadableError, ValueError, LookupError, TypeError, AttributeError)
_APPSTREAM = "appstream2/"
_OCI_END = "org.flatpak.commit-metadata.ostree.endoflife"


class RemoteBuild(NamedTuple):
    """A remote's newest build of a ref. `built` is in Unix seconds, or 0 if it is not known."""

    commit: str
    built: int
    end_of_life: str


class RemoteBuilds(NamedTuple):
    """The builds that one remote offers, by ref.

    `cached_at` is None for a remote on this machine's disk, which is always current.
    """

    offers: dict[str, RemoteBuild]
    cached_at: datetime | None


def listing_of(
    place: FlatpakInstallation, remote: str, refs: Collection[str]
) -> RemoteBuilds | None:
    """Returns the remote's builds of these refs from its freshest readable list, or None."""
    if summary := local_summary(place.remotes().get(remote, "")):
        with suppress(*_DAMAGE):
            return RemoteBuilds(dict(_summary_offers(_content(summary), refs)), None)
        return None
    lists = [(place.folder / f"oci/{remote}.index.gz", _oci_offers)]
    for folder in place.summaries:
        lists += [(folder / f"{remote}.idx", _indexed_offers), (folder / remote, _plain_offers)]
    dated = [(date, path, read) for path, read in lists if (date := modified(path))]
    for date, path, read in sorted(dated, key=lambda each: each[0], reverse=True):
        with suppress(*_DAMAGE):
            offers = dict(read(path, {*refs, _APPSTREAM + os.uname().machine}))
            return RemoteBuilds(offers, max([date, *_confirmations(place, remote, offers)]))
    return None


def _confirmations(
    place: FlatpakInstallation, remote: str, offers: dict[str, RemoteBuild]
) -> Iterator[datetime]:
    """Yields the dates on which an AppStream refresh showed the cached list to be current.

    Flatpak leaves a list untouched if it has not changed, but dates each refresh of AppStream. That
    date counts if the list names the same AppStream data.
    """
    for ref in (each for each in offers if each.startswith(_APPSTREAM)):
        folder = place.folder / "appstream" / remote / ref.removeprefix(_APPSTREAM)
        is_same = (folder / "active").resolve().name.startswith(offers[ref].commit)
        if is_same and (date := modified(folder / ".timestamp")):
            yield date


def offered_version(
    place: FlatpakInstallation, remote: str, ref: str, offer: RemoteBuild
) -> str | None:
    """Returns the version in the remote's AppStream data, unless that is older than the build."""
    folder = place.folder / "appstream" / remote / ref.split("/")[2]
    if (dated := modified(folder / ".timestamp")) and dated.timestamp() >= offer.built:
        with suppress(UnreadableError):
            for _, app in records(folder / "active/appstream.xml.gz", "components", {"component"}):
                if app.findtext("bundle", "").strip() == ref:
                    return next((each.get("version") for each in app.iter("release")), None)
    return None


def end_of_life(fields: dict[str, bytes]) -> str:
    """Returns the publisher's reason for ending a ref, or the name of its successor.

    The result is empty while the ref is supported, and "-" if it has ended with neither given.
    """
    given = [gvariant.text(fields[key]) for key in ("eol", "eolr") if key in fields]
    return next(filter(None, given), "-") if given else ""


def _content(path: Path) -> bytes:
    with unpacked(path, _LARGEST_LIST, is_plain=not path.name.endswith(".gz")) as file:
        return file.read()


def _indexed_offers(index: Path, refs: Collection[str]) -> Iterator[tuple[str, RemoteBuild]]:
    """Yields the builds of these refs from the cached summaries that an index names.

    The index names a summary for each architecture by its checksum. Few of them are cached.
    """
    parts, _metadata = gvariant.members(_content(index), CONTAINER * 2)
    digests = {
        name: gvariant.members(part, TEXT * 2 + CONTAINER)[0].hex()
        for name, part in gvariant.by_name(parts).items()
    }
    paths = {
        digest: index.with_name(f"{index.stem}-{name}-{digest}.sub")
        for name, digest in digests.items()
    }
    if not (cached := {digest: path for digest, path in paths.items() if path.is_file()}):
        raise ValueError("no summary is cached")
    for digest, path in cached.items():
        if hashlib.sha256(summary := _content(path)).hexdigest() != digest:
            raise ValueError("a summary is damaged")
        yield from _summary_offers(summary, refs)


def _plain_offers(index: Path, refs: Collection[str]) -> Iterator[tuple[str, RemoteBuild]]:
    return _summary_offers(_content(index), refs)


def _summary_offers(summary: bytes, refs: Collection[str]) -> Iterator[tuple[str, RemoteBuild]]:
    """Yields the builds of these refs from one summary file.

    An older summary keeps the ends of life in a table apart from the refs.
    """
    listed, metadata = gvariant.members(summary, CONTAINER * 2)
    apart = gvariant.by_name(gvariant.dictionary(metadata).get("xa.sparse-cache", b""))
    if not (builds := gvariant.by_name(listed)):
        raise ValueError("the summary is empty")
    for ref in builds.keys() & refs:
        _size, commit, own = gvariant.members(builds[ref], NUMBER + TEXT + CONTAINER)
        fields = gvariant.dictionary(own) | gvariant.dictionary(apart.get(ref, b""))
        built = fields.get("ot.ts") or fields.get("ostree.commit.timestamp", b"")
        yield ref, RemoteBuild(commit.hex(), int.from_bytes(built, "big"), end_of_life(fields))


def _oci_offers(index: Path, refs: Collection[str]) -> Iterator[tuple[str, RemoteBuild]]:
    for repository in json.loads(_content(index))["Results"]:
        groups = repository, *(repository.get("Lists") or ())
        for image in (image for group in groups for image in group.get("Images") or ()):
            labels = (image.get("Annotations") or {}) | (image.get("Labels") or {})
            if (ref := str(labels.get("org.flatpak.ref"))) in refs:
                ends = {"eol": labels.get(_OCI_END), "eolr": labels.get(f"{_OCI_END}-rebase")}
                fields = {k: gvariant.variant(base64.b64decode(v)) for k, v in ends.items() if v}
                built = int(labels.get("org.flatpak.timestamp", 0))
                yield (
                    ref,
                    RemoteBuild(
                        image["Digest"].removeprefix("sha256:"), built, end_of_life(fields)
                    ),
                )
