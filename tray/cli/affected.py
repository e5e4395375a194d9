"""The commands `affected`, `why`, `history`, `accept`, `unaccept` and `report`."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import click

from tray.cli.context import json_option, open_profile, read_with
from tray.cli.machine_json import answer_json, fix_json, machine_json
from tray.cli.machine_text import machine_lines
from tray.cli.output import answer, print_json, print_table, say
from tray.cli.scanning import EXIT_CODES, bring_up_to_date
from tray.config.units import parse_end
from tray.i18n.language import _, day
from tray.machine import accepting
from tray.machine.listing import with_only_exploited
from tray.machine.package_words import acceptance_words
from tray.machine.packages import PackageSection
from tray.machine.plan import chosen_command
from tray.machine.why import WhyState
from tray.machine.why_words import answer_lines, history_rows
from tray.profile.profile import wall_clock
from tray.report.writing import write_report
from tray.service.machine import answer_of, machine_in_full
from tray.service.machine_status import status_of
from tray.store.as_json import timestamp

_manager_option = click.option(
    "--manager", metavar="ID", help=_("Which package manager's package, if several have that name.")
)


@click.command(help=_("List the installed packages that advisories hit. Makes no request."))
@click.option(
    "--exploited", is_flag=True, help=_("Only those with a flaw that is being exploited.")
)
@click.option("--unfixed", is_flag=True, help=_("Add the flaws that have no fix and no advisory."))
@click.option(
    "--exit-code", is_flag=True, help=_("Exit with 3 if there are any, and 1 if it is not known.")
)
@json_option
def affected(exploited: bool, unfixed: bool, exit_code: bool, as_json: bool) -> int:
    profile = open_profile()
    machine, findings_of = machine_in_full(profile, bring_up_to_date(profile))
    if not unfixed:
        machine = replace(machine, sections={**machine.sections, PackageSection.UNFIXED: ()})
    if exploited:
        machine = with_only_exploited(machine)
    if as_json:
        print_json(machine_json(machine, findings_of))
    else:
        lines = machine_lines(machine, findings_of, profile.clock(), only_exploited=exploited)
        say("\n".join(lines))
    return EXIT_CODES[machine.verdict.state] if exit_code else 0


@click.command(help=_("Say where this machine stands on a CVE, an advisory or a package."))
@click.argument("name")
@json_option
def why(name: str, as_json: bool) -> None:
    profile = open_profile()
    found = answer_of(profile, name, bring_up_to_date(profile))
    headline, *lines = answer_lines(found)
    packages = [
        each.affected
        for each in found.packages
        if each.affected and each.stance is WhyState.AFFECTED
    ]
    if packages and (command := chosen_command(status_of(profile), packages)):
        lines.append(_("Run: {command}").format(command=command))
    answer(as_json, answer_json(found), "\n  ".join([headline, *lines]))


@click.command(help=_("List what was fixed in the last year, newest first."))
@json_option
def history(as_json: bool) -> None:
    profile = open_profile()
    bring_up_to_date(profile)
    fixes = profile.store.history.newest_first()
    if as_json:
        print_json(list(map(fix_json, fixes)))
    else:
        print_table(history_rows(fixes, "->") or [(_("No fix has been seen yet."),)])


@click.command(help=_("Accept what is known today of a package, a CVE or a service to restart."))
@click.argument("name")
@click.option("--reason", required=True, help=_("Why the risk can be lived with."))
@click.option(
    "--for",
    "until",
    metavar="LENGTH|DATE",
    type=read_with(lambda text: parse_end(text, wall_clock())),
    help=_('End it after this long, such as "2 weeks" or "3 months", or on a date.'),
)
@_manager_option
@json_option
def accept(
    name: str, reason: str, until: datetime | None, manager: str | None, as_json: bool
) -> None:
    profile = open_profile()
    bring_up_to_date(profile)
    made = accepting.accept(profile, name, reason, until, manager)
    if as_json:
        print_json({"accepted": made.name, "reason": made.reason, "until": timestamp(made.until)})
        return
    pattern = _("Accepted {name} until {day}.") if made.until else _("Accepted {name}.")
    say(pattern.format(name=made.name, day=made.until and day(made.until.astimezone())))
    say(acceptance_words(made.name))


@click.command(help=_("Take an acceptance back."))
@click.argument("name")
@_manager_option
@json_option
def unaccept(name: str, manager: str | None, as_json: bool) -> None:
    ended = accepting.unaccept(open_profile(), name, manager)
    words = _("{name} is no longer accepted.").format(name=ended.name)
    answer(as_json, {"unaccepted": ended.name}, words)


@click.command(help=_("Write this machine's state to an .html or a .csv file."))
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@json_option
def report(file: Path, as_json: bool) -> None:
    profile = open_profile()
    write_report(profile, file, bring_up_to_date(profile))
    answer(as_json, {"written": str(file)}, _("Wrote {file}.").format(file=file))
