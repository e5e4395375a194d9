"""The tray icon, its windows, and the worker thread behind them."""
