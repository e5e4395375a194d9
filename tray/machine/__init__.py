"""Finds out which packages of this machine are vulnerable, and what the user has to do.

A finding takes this way:

1. `systems/detection.py` lists the package managers under the root, and the publishers that judge
   them.
2. `source.py` downloads each publisher's files, and pacman's and fwupd's lists, into `cache.py`. It
   compares the stamps of the packages and the files with those that the last scan read, which are
   its evidence.
3. If they differ, `scan.py` runs in a child process. `replacing.py` says whether each new file may
   replace the kept copy, and `matching.py` holds its entries against the installed packages.
   `inventory.py` then gives every package its status. The child returns only what has changed.
4. `storing.py` writes that in one transaction: the findings by `recording.py`, and the notices of
   what `changes.py` calls news by `notices.py`. `summaries.py` keeps one row for each package, so
   that the icon and the page read no finding.
5. `verdict.py` compares the evidence with the present. The verdict is never stored.
6. `updates.py` files the notices that the updater will see to, and brings them back if it doesn't.
7. `concerns.py` lists all that needs the user, and `telling.py` keeps one table of when each was
   told. A concern's cure is a list of steps, which `plan.py` joins for `update` and for the command
   to paste.

A Bentoo security item takes the same way from the matching on, by `service/overlay.py`.
"""
