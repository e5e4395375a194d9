"""What any stage may say."""

from tray.i18n.language import N_, Nn_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    # Words that are not ours to translate: a caller's of the public API, or stored by 0.1.0.
    "other": "{text}",
    "several": "{problems}",
    "about": "{subject}: {problem}",
    "bytes": Nn_("{count} byte", "{count} bytes"),
    "child-failed": N_("the process that reads it could not start, or was ended"),
    "output-failed": N_("can't write the output ({cause}); what was not printed is kept"),
    "fault": N_("stopped by a fault in notice-tray ({kind})"),
}
