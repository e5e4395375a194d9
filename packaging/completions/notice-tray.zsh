#compdef notice-tray
eval "$(_NOTICE_TRAY_COMPLETE=zsh_source notice-tray)"
_notice_tray_completion "$@"
