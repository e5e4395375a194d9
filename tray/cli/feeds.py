"""add, remove, secret, import and export."""

import sys
from dataclasses import replace

import click
from click.shell_completion import CompletionItem

from tray.check.schedule import FailureKind
from tray.check.storing import note_retry_after, store_reading
from tray.cli.context import complete_feed_name, open_profile
from tray.cli.output import complain, say
from tray.config.editing import Changes
from tray.config.keys import FEED_KEYS
from tray.config.presets import presets
from tray.config.settings import Auth, Feed
from tray.desktop import keyring
from tray.errors import SecretError, UserError
from tray.fetch.urls import redact
from tray.profile.profile import Profile
from tray.subscribe import adding as subscriptions
from tray.subscribe import feed_lists
from tray.subscribe.adding import Trial
from tray.subscribe.draft import apply_changes
from tray.text import counted


def _complete_preset(_context: object, _parameter: object, start: str) -> list[CompletionItem]:
    fitting = (preset for preset in presets() if preset.feed.name.startswith(start))
    return [CompletionItem(preset.feed.name, help=preset.title) for preset in fitting]


@click.command()
@click.argument("source", metavar="URL|PRESET", shell_complete=_complete_preset)
@click.option("--name", metavar="N", help="Instead of one made from the feed's title.")
@click.option("--bearer", is_flag=True, help="Ask for a token, to keep in the keyring.")
@click.option("--username", metavar="U", type=FEED_KEYS["username"], help="Ask for U's password.")
@click.option("--max-size", metavar="SIZE", type=FEED_KEYS["max_size"], help="Instead of 1MiB.")
def add(
    source: str, name: str | None, bearer: bool, username: str | None, max_size: int | None
) -> None:
    """Check a feed, or a page that links one, and start watching it.

    Presets: bentoo, gentoo-news, gentoo-security, arch-news, debian-security, ubuntu-security,
    github-status.
    """
    if bearer and username:
        raise click.UsageError("give either --bearer or --username")
    profile = open_profile()
    others = list(profile.feeds.values())
    feed, secret = subscriptions.feed_from(source)
    feed = replace(feed, name=name or feed.name, max_size=max_size or feed.max_size)
    subscriptions.refuse_duplicate([feed.url], others)
    subscriptions.named(feed, "", others)  # refuses a bad name before any request
    if bearer or username:
        feed = replace(feed, auth=Auth.BEARER if bearer else Auth.BASIC, username=username or "")
        secret = _ask_secret(feed)
    trial = _try(profile, feed, secret)
    document = trial.reading.document
    assert document
    subscriptions.refuse_duplicate([trial.feed.url, trial.reading.moved_to], others)
    feed = subscriptions.named(trial.feed, document.title, others)
    if secret and feed.auth is not Auth.NONE:
        keyring.store_secret(feed, secret)
    # One transaction, so that a running tray never finds the feed due and asks for it again.
    with profile.store.transaction():
        apply_changes(profile, Changes(added=[feed]))
        if state := profile.store.feeds.get(feed.name):
            store_reading(profile, profile.feeds[feed.name], state, trial.reading)
    say(f"Added {feed.name} ({redact(feed.url)}), with {counted(len(document.notices), 'notice')}.")


def _try(profile: Profile, feed: Feed, secret: str | None) -> Trial:
    subscriptions.refuse_if_held(profile, feed.url)
    trial = subscriptions.try_feed(feed, secret)
    note_retry_after(profile, trial.feed.url, trial.reading)
    if trial.reading.document is None:
        failure = trial.reading.failure
        retryable = bool(failure and failure.kind is FailureKind.RETRYABLE)
        raise UserError(f"{redact(trial.feed.url)}: {trial.problem}", retryable=retryable)
    return trial


@click.command()
@click.argument("name", shell_complete=complete_feed_name)
def remove(name: str) -> None:
    """Stop watching a feed, and forget its notices and its secret."""
    profile = open_profile()
    feed = profile.feed_named(name)
    if source := feed.local_source:
        apply_changes(profile, Changes(gentoo={source.name.lower(): False}, removed=[feed.name]))
    else:
        apply_changes(profile, Changes(removed=[feed.name]))
    say(f"Removed {feed.name}.")
    try:
        keyring.forget_secrets_of([], [feed])
    except SecretError as problem:
        complain(f"warning: its secret was not deleted, because {problem}")


@click.command()
@click.argument("name", shell_complete=complete_feed_name)
def secret(name: str) -> None:
    """Put a feed's token or password in the keyring. Prompts, or reads standard input."""
    profile = open_profile()
    feed = profile.feed_named(name)
    if feed.auth is Auth.NONE:
        raise UserError(f'{feed.name} is public: first set its auth to "bearer" or "basic"')
    keyring.store_secret(feed, _ask_secret(feed))
    keyring.forget_secrets(feed.name, keep=feed)
    profile.make_due(lambda state: state.name == feed.name)
    say(f"Stored the secret of {feed.name} in the keyring.")


def _ask_secret(feed: Feed) -> str:
    if sys.stdin.isatty():
        label = "Token" if feed.auth is Auth.BEARER else f"Password of {feed.username}"
        typed = str(click.prompt(label, hide_input=True, err=True))
    else:
        typed = sys.stdin.buffer.readline(65_536).decode("utf-8-sig", "replace").rstrip("\r\n")
    if not typed.strip():
        raise UserError("the secret is empty")
    return typed


@click.command("import")
@click.argument("file", type=click.Path(allow_dash=True))
def import_command(file: str) -> None:
    """Add the feeds of an OPML file."""
    profile = open_profile()
    source = "/dev/stdin" if file == "-" else file
    result = feed_lists.import_opml(source, list(profile.feeds.values()))
    if result.feeds:
        apply_changes(profile, Changes(added=result.feeds))
    lines = [f"Added {feed.name} ({redact(feed.url)})" for feed in result.feeds]
    lines += [f"Skipped {reason}" for reason in result.skipped]
    lines.append(f"Imported {counted(len(result.feeds), 'feed')}, skipped {len(result.skipped)}.")
    say("\n".join(lines))


@click.command()
def export() -> None:
    """Print the feeds as OPML."""
    feeds = [feed for feed in open_profile().feeds.values() if not feed.local_source]
    click.echo(feed_lists.export_opml(feeds), nl=False)
