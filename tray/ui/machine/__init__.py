"""The "This machine" page, which shows the installed packages that have security flaws."""
