"""One request's progress, filled in as it happens so that a broken one can still be reported."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field

from tray.fetch.body import Body
from tray.fetch.cancel import BlockingStep
from tray.fetch.status import StatusAction, action_for


@dataclass
class Exchange:
    """One HTTP request, and as much of its response as has arrived."""

    url: str
    step: BlockingStep
    body: Body
    secured: bool = False  # TLS was set up
    interim_count: int = 0  # of 1xx responses
    interim_status: int = 0  # the latest of them, until something follows it
    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    cookies: frozenset[object] = frozenset()  # those that the fetch holds after this response

    @property
    def action(self) -> StatusAction:
        if self.status == 302 and self.headers.get("Location"):
            return StatusAction.FOLLOW
        return action_for(self.status)


# requests has no way to pass an argument down to a connection. Each step has its own thread, and
# so its own value.
current_exchange: ContextVar[Exchange] = ContextVar("current_exchange")
