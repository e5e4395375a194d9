# shellcheck shell=bash
eval "$(_NOTICE_TRAY_COMPLETE=bash_source notice-tray)"
