"""Where a notification goes on a server that keeps only a few of ours. Pure.

Such a server drops our oldest one for each that is too many, however grave it is. So we never send
one too many: it is folded into one that is there, which is updated in place.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from tray.announce.popups import Popup, folded_popup

NEW = 0  # in place of an id: it replaces nothing


class Placement(NamedTuple):
    popup: Popup
    replaces: int


def place(
    popup: Popup, on_screen: Mapping[int, Popup], slots: int | None, read: Container[int] = ()
) -> Placement:
    """`on_screen` is by id, oldest first. `read` has the refs that a summary can now leave out.

    One slot is kept from the grave ones. So a lesser one never has to join them, which would
    bring their banner back.
    """
    for popup_id, shown in on_screen.items():
        if popup.notices and shown.subject == popup.subject:
            return Placement(popup, popup_id)
    if slots is None:
        return Placement(popup, NEW)
    grave = [each for each, shown in on_screen.items() if shown.is_grave]
    if popup.is_grave and len(grave) >= slots - 1:
        hosts = grave
    elif len(on_screen) < slots:
        return Placement(popup, NEW)
    else:
        hosts = [each for each in on_screen if each not in grave] or grave
        news = [each for each in hosts if on_screen[each].notices and not on_screen[each].folded]
        if popup.is_ongoing and news:  # it takes in no news; the oldest stays unread in the menu
            return Placement(popup, news[0])
    host = max(reversed(hosts), key=lambda each: _fitness_as_host(on_screen[each]))
    return Placement(folded_popup(popup, on_screen[host], read), host)


def _fitness_as_host(shown: Popup) -> tuple[bool, int]:
    """A remark can simply go. Otherwise the fullest is best, so that there is one summary."""
    return shown.is_remark, len(shown.notices) + len(shown.folded)
