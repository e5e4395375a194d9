"""The commands `add`, `edit`, `remove`, `secret`, `import` and `export`."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from tray.base.errors import UserError
from tray.cli.context import (
    complete_feed_name,
    open_keyring,
    open_profile,
    read_with,
    settings_for_hints,
)
from tray.cli.output import complain, say
from tray.config import kinds
from tray.config.presets import presets_shown
from tray.config.settings import Auth, Feed
from tray.fetch.urls import redact
from tray.i18n.language import _, counted
from tray.i18n.problem import Problem
from tray.model.notices import SourceKind
from tray.profile.profile import Profile
from tray.subscribe import feed_lists
from tray.subscribe.advisories import mozilla_words, offer_words, superseded_feed
from tray.subscribe.draft import SettingsDraft
from tray.subscribe.subscriptions import Subscriptions, accepted
from tray.subscribe.trial import named, row_from
from tray.systems.detection import offer

T = TypeVar("T")


def subscriptions_of(profile: Profile) -> Subscriptions:
    def on_profile(action: Callable[[Profile], T]) -> T:
        return action(profile)

    return Subscriptions(on_profile, open_keyring())


def _complete_preset(_context: object, _parameter: object, start: str) -> list[CompletionItem]:
    presets = presets_shown(settings_for_hints().system_root)
    titles = {preset.feed.name: _(preset.title) for preset in presets}
    titles[SourceKind.ADVISORIES] = _("This machine's security advisories")
    return [CompletionItem(n, help=title) for n, title in titles.items() if n.startswith(start)]


class _ListsPresets(click.Command):
    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        presets = presets_shown(settings_for_hints().system_root)
        names = ", ".join(preset.feed.name for preset in presets)
        self.help = self.help and self.help.format(names=names)
        super().format_help_text(ctx, formatter)


Command = TypeVar("Command", bound=Callable[..., None])
_OPTIONS = (
    click.option("--name", metavar="N", help=_("Instead of one made from the feed's title.")),
    click.option("--bearer", is_flag=True, help=_("Ask for a token, to keep in the keyring.")),
    click.option(
        "--username", metavar="U", type=read_with(kinds.TEXT.read), help=_("Ask for U's password.")
    ),
    click.option(
        "--max-size",
        metavar="SIZE",
        type=read_with(lambda text: kinds.SIZE.read(text or "1MiB")),
        help=_("Instead of 1MiB."),
    ),
    click.option("--ca-file", metavar="FILE", help=_("Also trust this CA, for this feed alone.")),
    click.option(
        "--user-agent",
        metavar="TEXT",
        type=read_with(kinds.HEADER.read),
        help=_("Send this User-Agent, to a site that admits only browsers."),
    ),
    click.option(
        "--group",
        metavar="G",
        type=read_with(kinds.TEXT.read),
        help=_("The folder that it is listed in, such as Work/Status."),
    ),
    click.option(
        "--interval",
        metavar="D",
        type=read_with(lambda text: text and kinds.INTERVAL.read(text)),
        help=_("How often to check it, such as 10m or 1d."),
    ),
)


def _feed_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _with_options(feed: Feed, options: Mapping[str, Any]) -> Feed:
    """Returns the feed with the command's options applied.

    Each option is named after the key that it sets. An empty value restores the default.
    """
    values = {
        name: value for name, value in options.items() if name != "bearer" and value is not None
    }
    if options["bearer"] and options["username"]:
        raise click.UsageError(_("give either --bearer or --username"))
    if options["bearer"] or options["username"]:
        values |= {
            "auth": Auth.BEARER if options["bearer"] else Auth.BASIC,
            "username": options["username"] or "",
        }
    if options["ca_file"]:
        values["ca_file"] = os.path.abspath(os.path.expanduser(options["ca_file"]))
    if options["interval"] is not None:
        values["interval"] = options["interval"] or None
    values["name"] = options["name"] or feed.name
    return replace(feed, **values)


@click.command(
    cls=_ListsPresets,
    help=_(
        "Check a feed, or a page that links one, and start watching it.\n\n"
        "`add advisories` watches the security advisories for this machine's packages.\n\n"
        "Presets: {names}."
    ),
)
@click.argument("source", metavar="URL|PRESET", shell_complete=_complete_preset)
@_feed_options
def add(source: str, **options: Any) -> None:
    profile = open_profile()
    if source.lower() == SourceKind.ADVISORIES and not os.path.isfile(source):
        _add_advisories(profile)
        return
    subscriptions, others = subscriptions_of(profile), list(profile.feeds.values())
    row = row_from(source, settings_for_hints().system_root)
    row = replace(row, feed=_with_options(row.feed, options))
    accepted(row, None, others)  # refuses a duplicate or a bad name before any request
    if options["bearer"] or options["username"]:
        row = replace(row, secret=_ask_secret(row.feed))
    trial = subscriptions.try_out(replace(row, has_fixed_size=bool(options["max_size"])))
    if error := trial.error:
        raise UserError(error.problem.about(redact(trial.row.feed.url)), error.retryable)
    row = accepted(trial.row, trial, others)
    subscriptions.add([row])
    count = len(trial.result.document.notices) if trial.result.document else 0
    words = counted(
        "Added {name} ({url}), with {count} notice.",
        "Added {name} ({url}), with {count} notices.",
        count,
        name=row.feed.name,
        url=redact(row.feed.url),
    )
    say("\n".join(filter(None, (words, trial.size_words))))


@click.command(help=_("Change a feed's settings. An empty value takes a setting away."))
@click.argument("feed_name", metavar="NAME", shell_complete=complete_feed_name)
@_feed_options
def edit(feed_name: str, **options: Any) -> None:
    if all(value is None or value is False for value in options.values()):
        raise click.UsageError(_("give an option that says what to change"))
    profile = open_profile()
    draft, name = SettingsDraft(profile.settings), profile.feed_named(feed_name).name
    if not (old := next((row for row in draft.rows if row.feed.name == name), None)):
        raise UserError(Problem("feed-is-built-in", name=name))
    feed = named(_with_options(old.feed, options), "", draft.feeds_besides(old))
    needs_secret = options["bearer"] or options["username"]
    draft.put(old, replace(old, feed=feed, secret=_ask_secret(feed) if needs_secret else None))
    if warning := subscriptions_of(profile).save(draft).warning:
        _warn(warning)
    say(_("Changed {name}.").format(name=feed.name))


def _add_advisories(profile: Profile) -> None:
    offered, draft = offer(profile.settings.system_root), SettingsDraft(profile.settings)
    if offered.unsupported:
        raise UserError(offered.unsupported)
    old = superseded_feed(profile.settings)
    question = _("{name} announces every advisory, whether or not it applies. Remove it?")
    switches = bool(
        old and sys.stdin.isatty() and click.confirm(question.format(name=old.name), default=True)
    )
    draft.watch_advisories(instead_of=old.name if old and switches else None)
    subscriptions_of(profile).save(draft)
    say(offer_words(profile.settings))
    say(mozilla_words(profile.settings))
    say(_("The tray reads them now; without it, run `notice-tray check`."))
    if old and not switches:
        advice = _("{name} still announces those that don't apply: `notice-tray remove {name}`.")
        say(advice.format(name=old.name))


@click.command(help=_("Stop watching a feed, and forget its notices and its secret."))
@click.argument("name", shell_complete=complete_feed_name)
def remove(name: str) -> None:
    profile = open_profile()
    feed = profile.feed_named(name)
    saved = subscriptions_of(profile).remove(feed)
    say(_("Removed {name}.").format(name=feed.name))
    if saved.warning:
        _warn(saved.warning)


@click.command(
    help=_("Put a feed's token or password in the keyring. Prompts, or reads standard input.")
)
@click.argument("name", shell_complete=complete_feed_name)
def secret(name: str) -> None:
    profile = open_profile()
    feed = profile.feed_named(name)
    if feed.auth is Auth.NONE:
        raise UserError(Problem("feed-is-public", name=feed.name))
    subscriptions_of(profile).set_secret(feed, _ask_secret(feed))
    say(_("Stored the secret of {name} in the keyring.").format(name=feed.name))


def _ask_secret(feed: Feed) -> str:
    if sys.stdin.isatty():
        password = _("Password of {user}").format(user=feed.username)
        prompt = _("Token") if feed.auth is Auth.BEARER else password
        typed = str(click.prompt(prompt, hide_input=True, err=True))
    else:
        typed = sys.stdin.buffer.readline(65_536).decode("utf-8-sig", "replace").rstrip("\r\n")
    if not typed.strip():
        raise UserError(Problem("secret-empty"))
    return typed


@click.command("import", help=_("Add the feeds of an OPML file."))
@click.argument("file", type=click.Path(allow_dash=True))
def import_command(file: str) -> None:
    profile = open_profile()
    source = "/dev/stdin" if file == "-" else file
    result = feed_lists.import_opml(source, list(profile.feeds.values()))
    if result.rows:
        subscriptions_of(profile).add(result.rows)
    lines = [
        _("Added {name} ({url})").format(name=row.feed.name, url=redact(row.feed.url))
        for row in result.rows
    ]
    lines += [_("Skipped {problem}").format(problem=each.words) for each in result.skipped]
    say("\n".join([*lines, result.summary]))


@click.command(help=_("Print the feeds as OPML."))
def export() -> None:
    feeds = [feed for feed in open_profile().feeds.values() if not feed.is_built_in]
    document, warnings = feed_lists.export_opml(feeds)
    click.echo(document, nl=False)
    for warning in warnings:
        _warn(warning)


def _warn(problem: Problem) -> None:
    complain(_("warning: {problem}").format(problem=problem.words))
