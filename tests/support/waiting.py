import time


def eventually(probe, timeout=20, pause=time.sleep):
    """Polls another process or thread until `probe` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        pause(0.02)
    return result
