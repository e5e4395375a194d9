"""The commands. Only those that start the tray load Qt."""
