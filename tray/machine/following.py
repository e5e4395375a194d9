"""Keeps the states of the machine's sources in step with the settings."""

import shutil
from dataclasses import replace

from tray.base.files import digest
from tray.config.built_in import SWITCHES
from tray.machine.target import mirrors_of
from tray.profile.aligning import forget_findings
from tray.profile.profile import Profile
from tray.store.records import MachineSourceState


def follow_settings(profile: Profile) -> None:
    """Gives each enabled source a stored state, and forgets what a disabled one had found."""
    store, root = profile.store, str(profile.settings.system_root)
    wanted = {feed.name: feed.kind for feed, _state in profile.states() if feed.kind.is_of_machine}
    hashes = {name: digest(mirrors_of(profile.settings, kind)) for name, kind in wanted.items()}
    stored = {name: (s.root, s.settings_hash) for name, s in store.machine_sources.all().items()}
    if stored == {name: (root, hashes[name]) for name in wanted}:
        return
    with store.transaction():
        for old in list(store.machine_sources.all().values()):
            if old.name not in wanted or old.root != root:
                store.machine_sources.delete(old.name)
                store.intake.withdraw_all(old.name, profile.clock())
                forget_findings(store, old.name)
            if not getattr(profile.settings, SWITCHES[old.kind]):
                shutil.rmtree(profile.paths.copies_of(old.kind), ignore_errors=True)
        for name, kind in wanted.items():
            state = store.machine_sources.get(name) or MachineSourceState(name, kind, root)
            if state.settings_hash != hashes[name]:  # another address may be the cure for a failure
                schedule = state.schedule._replace(halted=False, next_check=None)
                store.machine_sources.save(
                    replace(state, settings_hash=hashes[name], schedule=schedule)
                )
