_NOTICE_TRAY_COMPLETE=fish_source notice-tray | source
