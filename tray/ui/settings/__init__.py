"""The settings dialog, and the smaller dialogs that also change the config."""
