import time
from pathlib import Path


def eventually(probe, timeout=20, pause=time.sleep):
    """Polls another process or thread until `probe` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        pause(0.02)
    return result


def is_running(pid):
    """A zombie has ended, though nobody has collected it yet."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
