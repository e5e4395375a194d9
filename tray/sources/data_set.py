"""A data set about CVEs, such as the catalog of exploited ones. It has no notices of its own."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tray.base.child import in_child
from tray.base.errors import UnreadableError
from tray.base.files import joint_stamp
from tray.fetch.urls import local_path
from tray.i18n.problem import Problem
from tray.machine.copies import KeptCopies
from tray.machine.data_sets import DataSet, read_facts
from tray.machine.replacing import Contents
from tray.model.notices import Document, Extent
from tray.sources.downloads import download, with_copies
from tray.sources.source import Request, Result
from tray.store.records import FeedState


class DataSetSource:
    def __init__(self, data_set: DataSet, url: str, folder: Path) -> None:
        self._data_set = data_set
        self._url = url
        self._folder = folder

    def address(self, state: FeedState) -> str | None:
        return None if local_path(self._url) else self._url

    def stamp(self) -> str | None:
        return joint_stamp(filter(None, [local_path(self._url)]))

    def read(self, request: Request) -> Result:
        copies = KeptCopies(self._folder, [self._url])
        return with_copies(copies, partial(self._check, copies, request), request)

    def _check(self, copies: KeptCopies, request: Request) -> Result:
        result = download(copies, request, lambda _copy: True, self._data_set.mirrors)
        ((origin, known),) = copies.downloads.items()
        copy, kept = known.arrival or known.kept, known.kept and known.kept.contents
        if copy is None or (copy is known.kept and copy.digest == request.state.content.body_hash):
            return result
        try:
            facts = in_child(
                request.cancel, read_facts, self._data_set, copies.path_of(copy), request.now
            )
            if kept and kept.newest and facts.dated and facts.dated < kept.newest:
                day = facts.dated.date().isoformat()
                raise UnreadableError(Problem("advisories-rolled-back", day=day))
        except UnreadableError as error:
            if error.retryable:  # the child's failure, and not the file's
                raise
            is_kept_good = kept and copy is not known.kept
            copies.settle(
                {origin: kept} if kept and is_kept_good else {},
                {origin: error.problem},
                request.now,
            )
            return result
        copies.settle({origin: Contents(len(facts.facts), facts.dated, ())}, {}, request.now)
        document = Document("", (), extent=Extent.CHANGES, trusted_ids=True)
        return replace(result, document=document, body_hash=copy.digest, facts=facts)
