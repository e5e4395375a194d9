"""When a notice that the user has seen becomes news again. Pure."""

from tray.i18n.problem import Problem
from tray.model.notices import AnnounceReason, NoticeType, Relevance
from tray.store.records import NoticeState

UNJUDGED = NoticeState(False, 1, 0, AnnounceReason.NEW, Relevance(False, Problem("unjudged")))


def with_relevance(state: NoticeState, now: Relevance | None, kind: NoticeType) -> NoticeState:
    """Returns a notice's state after a new judgement of whether it applies to this machine.

    A notice that was filed away while it did not apply becomes unread once it does. A security
    notice is announced again each time that it comes to apply, and for each flaw that comes to be
    exploited. If `now` is None, nothing changes.
    """
    if now is None:
        return state
    before, state = state.relevance, state._replace(relevance=now)
    if now.applies and before.applies:
        is_worse = {*now.exploited} - {*before.exploited}
        return revised(state, AnnounceReason.EXPLOITED) if is_worse else state
    if now.applies and state.announced < state.revision:
        return state._replace(read=False)
    return (
        revised(state, AnnounceReason.REOPENED)
        if now.applies and kind is NoticeType.SECURITY
        else state
    )


def revised(state: NoticeState, cause: AnnounceReason) -> NoticeState:
    """Returns the state as unread and due to be announced again, for this `cause`.

    A notice that the user has never seen keeps its earlier cause, since it is still new to them.
    """
    is_unseen = not state.read and not state.announced and cause is not AnnounceReason.RESOLVED
    return state._replace(
        read=False, revision=state.revision + 1, cause=state.cause if is_unseen else cause
    )
