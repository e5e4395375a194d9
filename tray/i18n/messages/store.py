"""Messages about the store, and about taking over from bentoo-tray."""

from tray.i18n.language import N_, Nn_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    "store-unusable": N_("can't use {path}: {reason}"),
    "disk-full": N_("the disk is full"),
    "disk-failing": N_("the disk is full or failing"),
    "store-read-only": N_("it or its folder is read-only"),
    "store-unopened": N_("it can't be opened, or its folder is read-only"),
    "store-busy": N_("another program keeps it busy; is a notice-tray command stopped?"),
    "store-unexpected": N_("it does not hold what we expect"),
    "store-damaged": N_("{path} is damaged"),
    "store-too-new": N_("{path} is from a newer release: upgrade notice-tray"),
    "restart-needed": N_("a newer release has upgraded the store: restart notice-tray"),
    "migration-failed": N_("{path} could not be upgraded, and is unchanged"),
    "store-was-damaged": N_("The notice-tray store was damaged"),
    "store-set-aside": N_("It was set aside as {path}, and the feeds are being read afresh."),
    "store-rebuilt": Nn_(
        "It was rebuilt with the {count:number} notice that could be read. "
        "The damaged file is kept as {path}.",
        "It was rebuilt with the {count:number} notices that could be read. "
        "The damaged file is kept as {path}.",
    ),
    "store-was-lost": N_("The notice-tray store was deleted or emptied"),
    "store-made-anew": N_(
        "What was unread is lost, and the feeds are being read afresh. "
        "Notices published meanwhile are filed as read."
    ),
    "no-such-notice": N_("no notice is {ref}; `notice-tray list --all` shows them"),
    "shared-notice-id": N_("several feeds have the id {id}; use a REF: {choices}"),
    "takeover": N_("Moving from bentoo-tray"),
    "takeover-config-damaged": N_("{path} is damaged, and was skipped."),
    "takeover-config-tagged": N_("{path} has a YAML tag on line {line}, and was skipped."),
    "takeover-state-damaged": N_("{path} is damaged or in an unknown format, and was skipped."),
    "takeover-settings": N_("Your settings were taken over into {path}."),
    "takeover-mute": N_("Only release, news and announcement can be muted."),
    "takeover-bad-value": N_("{key} was skipped: it {rule}."),
    "takeover-interval": N_("The interval was raised to one hour, as bentoo-tray does."),
    "takeover-monitors": N_("Its monitors (disk, memory and the like) were not carried over."),
    "takeover-notices": Nn_(
        "What you had read or been told of ({count:number} notice) was taken over.",
        "What you had read or been told of ({count:number} notices) was taken over.",
    ),
    "takeover-records-damaged": Nn_(
        "Skipped {count:number} damaged record.", "Skipped {count:number} damaged records."
    ),
}
