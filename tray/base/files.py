"""Locks, atomic writes, and cheap stamps that tell whether a file has changed."""

import errno
import fcntl
import hashlib
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(folder: Path, timeout: float = 10) -> Iterator[None]:
    """Holds an exclusive lock on the folder for the length of the `with` block.

    Raises TimeoutError if another process, perhaps a stopped one, keeps the lock.
    """
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        deadline = time.monotonic() + timeout
        while not _take(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise TimeoutError(errno.EBUSY, os.strerror(errno.EBUSY))
            time.sleep(0.01)
        yield
    finally:
        os.close(descriptor)


class FileLock:
    """A file lock that is taken without waiting. It ends with the process at the latest."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    def take(self, *, shared: bool = False) -> bool:
        """Tries to take the lock, and returns False only if someone else holds it.

        If the file can't be locked at all, every caller gets True.
        """
        with suppress(OSError):
            if self._descriptor is None:
                self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            if not _take(self._descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
                self.release()
                return False
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    @property
    def is_taken(self) -> bool:
        if not self._path.exists():
            return False
        probe = FileLock(self._path)
        try:
            return not probe.take()
        finally:
            probe.release()


def _take(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except OSError as error:  # any other error means no locks here, as for a folder on NFS
        return not isinstance(error, BlockingIOError)
    return True


def write_atomically(path: Path, data: bytes, mode: int = 0o644, *, keep_mode: bool = True) -> None:
    """Replaces the file's content in one step, following a symlink to its target.

    With `keep_mode`, an existing file keeps its permissions, and `mode` is only for a new one.
    """
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    if keep_mode and target.exists():
        mode = target.stat().st_mode & 0o7777
    descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, target)
    except BaseException:
        os.unlink(temporary)
        raise


Stamp = tuple[int, int, int, int] | None


def stamp(path: str | Path) -> Stamp:
    """Returns a value that changes when the path is written, replaced, created or removed."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def joint_stamp(paths: Iterable[str | Path]) -> str:
    return digest(*map(stamp, paths))


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
