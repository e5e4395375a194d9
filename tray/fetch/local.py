"""Reads a file or a pipe."""

import errno
import os
import select
from pathlib import Path

from tray.fetch.body import Body, CutShortError, DamagedError
from tray.fetch.cancel import BlockingStep
from tray.fetch.errors import FatalError, RetryableError
from tray.i18n.problem import Problem

_CHUNK = 64 * 1024
_POLL_MS = 100  # how soon a thread that waits on a silent pipe notices that it was abandoned
_TRANSIENT = {errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.EMFILE, errno.ENFILE, errno.ENOMEM}
_PROBLEMS = {
    errno.ENOENT: Problem("file-not-found"),
    errno.ENOTDIR: Problem("file-not-found"),
    errno.EACCES: Problem("file-not-permitted"),
    errno.EISDIR: Problem("file-is-folder"),
}


def read_file(source: str, path: Path, body: Body, step: BlockingStep) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a pipe would block in open
        try:
            _drain(descriptor, body, step)
        finally:
            os.close(descriptor)
    except (CutShortError, DamagedError):
        raise FatalError(source, Problem("file-gzip-damaged")) from None
    except ValueError:
        raise FatalError(source, Problem("file-name-invalid")) from None
    except OSError as error:
        kind = RetryableError if error.errno in _TRANSIENT else FatalError
        fallback = Problem("file-read-failed", detail=str(error.strerror))
        raise kind(source, _PROBLEMS.get(error.errno or 0, fallback)) from error


def _drain(descriptor: int, body: Body, step: BlockingStep) -> None:
    readable = select.poll()
    readable.register(descriptor, select.POLLIN)
    while not step.abandoned:
        if readable.poll(_POLL_MS):
            if not (chunk := os.read(descriptor, _CHUNK)):
                body.finish()
                return
            body.add(chunk)
