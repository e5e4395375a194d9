"""Fetches one data file from the first of its addresses that gives it."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from typing import BinaryIO

from tray.base.files import digest
from tray.fetch import NEVER_RETRY, Fetched, FetchError, Outcome, RetryPolicy, Validators, fetch
from tray.machine.inputs import CachedFile
from tray.model.checks import SourceCheckInput
from tray.model.schedule import DAY
from tray.systems.interface import Download

MAX_DOWNLOAD = 128 * 2**20
_TIMEOUT = 600


def address_of(download: Download) -> str:
    """Returns a digest of a package list's URL, or "" for any other download.

    Only a package list keeps its copy when its address changes, so no other file needs one.
    """
    return digest(download.url)[:16] if download.list_name else ""


def fetch_into(
    file: BinaryIO,
    download: Download,
    known: CachedFile | None,
    request: SourceCheckInput,
    retry: RetryPolicy | None,
) -> Fetched:
    """Downloads a data file into `file`, trying its own address and then each mirror.

    `known` is the copy that the address gave before. If every address fails, the outcome is that of
    the first.
    """
    get = partial(
        fetch,
        into=file,
        # Another mirror is a better bet than another attempt.
        retry=NEVER_RETRY if download.list_name and download.mirrors else retry,
        timeout=_TIMEOUT,
        max_size=MAX_DOWNLOAD,
        cancel=request.cancel,
        session=request.session,
    )
    first: Fetched | FetchError
    try:
        validators = Validators(known.etag, known.last_modified) if known else None
        first = get(download.url, validators=validators)
        if not (download.mirrors and _is_page(first, file)):
            return first
    except FetchError as error:
        first = error
    # The mirrors of a package list all give it the same date, but each has its own ETag.
    since = known.last_modified if known and download.list_name else None
    for mirror in download.mirrors:
        file.seek(0)
        file.truncate()
        with suppress(FetchError):
            fetched = get(mirror, validators=Validators(last_modified=since))
            if not _is_page(fetched, file):
                date = fetched.validators.last_modified if download.list_name else None
                return replace(fetched, validators=Validators(last_modified=date))
    if isinstance(first, FetchError):
        raise first
    return first  # a web page or nothing, which the file's reader will reject


def lags_behind(fetched: Fetched, known: CachedFile, now: datetime) -> bool:
    """Whether a mirror's file is older than our copy, which was confirmed in the last 24 hours."""
    with suppress(TypeError, ValueError):
        dates = fetched.validators.last_modified, known.last_modified
        theirs, ours = (parsedate_to_datetime(each or "") for each in dates)
        return theirs < ours and abs(now - known.current) < DAY
    return False


def _is_page(fetched: Fetched, file: BinaryIO) -> bool:
    """Whether the answer is empty or a web page, which a real file with mirrors never is."""
    file.seek(0)
    return fetched.outcome is not Outcome.NOT_MODIFIED and file.read(256).strip()[:1] in b"<"
