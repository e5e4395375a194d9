"""The scan that the commands about this machine run first, and their exit codes."""

from tray.base.errors import DamagedStoreError, StoreError
from tray.cli.context import open_keyring
from tray.cli.output import EXIT_FAILED
from tray.i18n.problem import Problem
from tray.machine import restarts
from tray.machine.telling import follow_concerns
from tray.machine.verdict import VerdictState
from tray.profile.profile import Profile
from tray.service.machine_status import status_of
from tray.service.runner import check_and_wait
from tray.service.sources import catch_up

EXIT_CODES = {VerdictState.CLEAR: 0, VerdictState.NOT_KNOWN: EXIT_FAILED, VerdictState.AFFECTED: 3}


def bring_up_to_date(profile: Profile) -> Problem | None:
    """Scans the machine again if anything has changed, without using the network.

    Returns the store's problem if that prevented the scan, and otherwise None.
    """
    try:
        check_and_wait(profile, open_keyring(), catch_up(profile, asked=True), local_only=True)
        restarts.look_now(profile)
        follow_concerns(profile, status_of(profile))
    except DamagedStoreError:
        raise  # it is repaired, and the command runs again
    except StoreError as error:
        return error.problem
    return None
