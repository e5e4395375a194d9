"""affected."""

import click

from tray.check.local_changes import catch_up
from tray.check.runner import check_and_wait
from tray.cli.context import json_option, open_keyring, open_profile
from tray.cli.output import EXIT_FAILED, print_json, print_table, say
from tray.errors import DamagedStoreError, StoreError
from tray.labels import lower_case_label
from tray.language import _
from tray.machine.verdict import State
from tray.profile.profile import wall_clock
from tray.service.machine import (
    AffectedPackage,
    Machine,
    basis_words,
    machine_of,
    notes_of,
    verdict_words,
)
from tray.store.as_json import Json, timestamp

_EXIT_CODES = {State.CLEAR: 0, State.NOT_KNOWN: EXIT_FAILED, State.AFFECTED: 3}
_MOST_IDS = 3


@click.command(help=_("List the installed packages that advisories hit. Makes no request."))
@click.option(
    "--exit-code", is_flag=True, help=_("Exit with 3 if there are any, and 1 if it is not known.")
)
@json_option
def affected(exit_code: bool, as_json: bool) -> int:
    profile = open_profile()
    problem = None
    try:
        check_and_wait(profile, open_keyring(), catch_up(profile, asked=True), local_only=True)
    except DamagedStoreError:
        raise  # it is repaired, and the command runs again
    except StoreError as error:
        problem = error.problem
    machine = machine_of(profile, problem)
    if as_json:
        print_json(_machine_json(machine))
    else:
        _print_machine(machine)
    return _EXIT_CODES[machine.standing.verdict.state] if exit_code else 0


def _machine_json(machine: Machine) -> Json:
    return {
        "system": machine.standing.system or None,
        "data_from": timestamp(machine.standing.data_from),
        "known": not machine.standing.verdict.doubts,
        "warnings": list(map(str, machine.standing.verdict.doubts)),
        "fix": machine.fix,
        "packages": [
            {
                "name": package.name,
                "installed": package.installed,
                "fixed": package.fixed,
                "severity": package.severity,
                "advisories": [notice.id for notice in package.advisories],
                "cves": package.cves,
                "note": "; ".join(notes_of(package, str)) or None,
            }
            for package in machine.packages
        ],
    }


def _print_machine(machine: Machine) -> None:
    if machine.packages:
        heading = (_("PACKAGE"), _("SEVERITY"), _("INSTALLED"), _("FIXED IN"), _("ADVISORIES"))
        print_table([heading, *map(_row, machine.packages)])
        say("")
    lines = [verdict_words(machine.standing), basis_words(machine.standing, wall_clock())]
    lines += [
        _("Warning: {problem}").format(problem=doubt.words)
        for doubt in machine.standing.verdict.doubts
    ]
    if machine.fix:
        lines += [_("To apply the fixes, run:"), f"  {machine.fix}"]
    say("\n".join(filter(None, lines)))


def _row(package: AffectedPackage) -> tuple[str, ...]:
    ids = [notice.id for notice in package.advisories]
    shown = " ".join(ids[:_MOST_IDS] + [f"+{len(ids) - _MOST_IDS}"] * (len(ids) > _MOST_IDS))
    notes = "".join(f" ({note})" for note in notes_of(package, _))
    severity = lower_case_label(package.severity)
    return package.name, severity, package.installed, package.fixed or "-", shown + notes
