import os
import sys

from tray.base.program import collect_garbage_rarely
from tray.desktop.login import AT_LOGIN, find_session_bus


def main() -> None:
    find_session_bus()
    if sys.argv[1:] in ([], [AT_LOGIN]) and "_NOTICE_TRAY_COMPLETE" not in os.environ:
        from tray.ui.launch import run_tray  # not through the commands, which are slower to load

        sys.exit(run_tray(at_login=AT_LOGIN in sys.argv))
    collect_garbage_rarely()
    from tray.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
