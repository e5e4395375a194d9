"""Keeps Qt objects away from Python's cycle collector.

The collector runs on whichever thread happens to allocate. If it destroys a QObject there, that
thread takes one of Qt's connection locks and then waits for the GIL, while the GUI thread can hold
the GIL and wait for the same lock. So every QObject needs a parent or an explicit end.
"""

import gc
from contextlib import contextmanager

from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QObject
from shiboken6 import getAllValidWrappers, ownedByPython


@contextmanager
def nothing_left_to_the_collector():
    """Fails if a QObject that was made meanwhile is still there with no owner."""
    before = _ownerless()
    gc.freeze()  # so that the collection at the end looks only at what is new
    gc.disable()
    try:
        yield
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        left = [type(each).__name__ for each in _ownerless() if each not in before]
    finally:
        gc.collect()  # on this thread, which is safe
        gc.unfreeze()
        gc.enable()
    assert not left, f"left to the cycle collector: {left}"


def _ownerless():
    return [
        each
        for each in getAllValidWrappers()
        if isinstance(each, QObject)
        and ownedByPython(each)
        and not isinstance(each, QCoreApplication | QEventLoop)  # pytest-qt's own
    ]
