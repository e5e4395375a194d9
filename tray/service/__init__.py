"""Runs the notifier, with no Qt: it decides what is due, and what to show.

A notice takes this way:

1. `scheduler.py` ticks, and `model/schedule.py` says that a feed is due.
2. `runner.py` has it read on a thread: `fetch` gets the bytes, and `formats` makes a document.
3. `feeds/reconcile.py` decides what is new, changed or gone, and `profile/treatment.py` what the
   rules make of it.
4. `storing.py` writes the notices, validators and health in one transaction.
5. `announce/policy.py` plans the pop-ups. They go out one at a time, and each is recorded once the
   server accepts it. So a crash loses none, and repeats at most one. A lock keeps two notifiers
   from sending the same one.
6. `overview.py` gives the front end an immutable `Overview`.
"""
