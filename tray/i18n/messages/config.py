"""Messages about the config file, and about subscribing to feeds."""

from tray.i18n.language import N_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    "config-dangling": N_("a link to a file that is missing"),
    "config-unreadable": N_("can't be read ({reason})"),
    "config-encoding": N_("not in UTF-8; save it again in that encoding"),
    "config-too-large": N_("larger than 4 MiB"),
    "config-too-deep": N_("nested too deeply"),
    "config-syntax": N_("not valid TOML: {detail}"),
    "config-emptied": N_("has become empty; restore it, or write feed = [] in it to watch no feed"),
    "config-unsaved": N_("can't be saved ({reason})"),
    "implied-feed-unsaved": N_(
        '{problem}. Bentoo\'s feed must now be listed in it: add [[feed]] and name = "bentoo" to'
        " keep the feed, or feed = [] to drop it"
    ),
    "config-layout": N_("its layout can't be kept, so edit it by hand"),
    "plural-table": N_("write [[{right}]], not [[{wrong}]]"),
    "not-a-table": N_("must be a table"),
    "not-a-list": N_("{table} must be a list: start each {table} with [[{table}]]"),
    "key-twice": N_("{key} is given twice"),
    "key-missing": N_("{key} is missing"),
    "key-unknown": N_("ignored the unknown key {key}"),
    "key-misplaced": N_("ignored the unknown key {key}: it belongs above the first [table]"),
    "rule-key-unknown": N_(
        "a rule has no key {key}: use feeds, groups, title, text, states and then"
    ),
    "rule-group-unknown": N_("rule {number} names the group {name}, which has no feed"),
    "rule-feed-unknown": N_("rule {number}: no feed is named {name}"),
    "username-needed": N_('username is needed with auth = "basic"'),
    "name-twice": N_("name {name} is already used by another feed"),
    "invisible": N_("{problem}; it has the invisible character {character}, so type it afresh"),
    "comma-in-phrase": N_(
        "{key} is read as one phrase, comma and all; for any of several words, write {key} ="
        " {words}"
    ),
    "config-doubtful": N_("A setting may not do what you meant"),
    "shared-feed-title": N_("several feeds are shown as {name}; use one of their names: {choices}"),
    "feed-is-built-in": N_("{name} is built in, and has no settings of a feed"),
    "bad-value": "{key} {rule}",
    # Each of these is the `rule` of a bad value, and so follows the name of a key.
    "not-text": N_("must be text in quotes"),
    "control-characters": N_("must not hold control characters"),
    "not-ascii": N_("must have only ASCII characters"),
    "not-a-flag": N_("must be true or false"),
    "not-words": N_('must be a list of words, such as ["one", "two"]'),
    "not-a-command": N_('must be a program and its arguments, such as ["my-script", "--flag"]'),
    "quote-unclosed": N_("must close each quote that it opens, and not end in a backslash"),
    "not-a-choice": N_("must be one of {choices}"),
    "security-muted": N_("can't hold security: those notices are never muted"),
    "not-a-duration": N_("must be a duration with its unit, such as 30m, 6h or 1d"),
    "duration-too-long": N_("must be at most a year"),
    "interval-too-short": N_("must be at least 5m"),
    "not-an-end": N_("must be a length such as 2 weeks or 3 months, or a date such as 2030-12-31"),
    "months-or-minutes": N_("is ambiguous: write out months or minutes"),
    "end-has-passed": N_("must end in the future"),
    "not-an-address": N_("is not a valid address"),
    "not-a-time": N_("must be a time of day, such as 08:00"),
    "not-quiet-hours": N_("must be two different times of day, such as 22:00-07:00"),
    "not-a-size": N_("must be a size such as 512KiB or 4MiB"),
    "size-out-of-range": N_("must be above zero and at most 16MiB"),
    "not-absolute": N_("must be an absolute path"),
    "name-length": N_("must have 1 to 80 characters"),
    "name-reserved": N_("is reserved for a built-in source"),
    "empty-value": N_("must not be empty"),
    "password-in-address": N_(
        'must not hold a user name or password: set auth = "basic" and username, '
        "then run `notice-tray secret`"
    ),
    # Subscribing.
    "no-such-feed": N_("no feed is named {name}; `notice-tray status` lists them"),
    "half-a-login": N_("give both a user name and a password, or use a bearer token"),
    "host-on-hold": N_("the server asked us to wait {until}"),
    "no-feed-sent": N_("the server sent no feed"),
    "no-feed-linked": N_("a web page, not a feed: a sign-in portal? It links to no feed"),
    "already-watched": N_("that feed is already watched, as {name}"),
    "name-taken": N_("another feed is already named {name}"),
    "feed-not-added": N_("That address can't be watched: {problem}"),
    "bad-name": N_("the name {rule}"),
    "outline-without-address": N_("it has no feed address"),
    "outline-with-password": N_(
        "its address holds a password; add it by itself, so that goes to the keyring"
    ),
    "outline-not-https": N_("its address is not https"),
    "outline-local-file": N_("a list from a server can't add a file on this computer"),
    "outline-watched": N_("already watched, as {name}"),
    "export-has-secret": N_("the address of {name} holds a token; share this file with care"),
    "secret-not-saved": N_("the secret was not saved: {problem}"),
    "secret-not-deleted": N_("a secret that is no longer used was not deleted: {problem}"),
    "secret-empty": N_("the secret is empty"),
    "feed-is-public": N_('{name} is public: first set its auth to "bearer" or "basic"'),
    "entry-unchanged": N_("can't change {path}: {reason}"),
}
