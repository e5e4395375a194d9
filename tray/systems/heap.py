"""Makes glibc's malloc return memory to the system. Other C libraries do so unasked."""

from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_DEFAULT_THRESHOLD = 128 * 2**10


@contextmanager
def returning_freed_memory() -> Iterator[None]:
    import ctypes  # which the child does not need

    libc = ctypes.CDLL(None)
    if not hasattr(libc, "malloc_trim"):
        yield
        return
    # Left alone, both rise with the largest block ever freed, and then each thread's heap keeps
    # megabytes spare, which malloc_trim does not take.
    for threshold in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
        libc.mallopt(threshold, _DEFAULT_THRESHOLD)
    yield
    libc.malloc_trim(0)
