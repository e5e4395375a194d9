"""The English words for each problem's code, in one table for each stage.

A code is stored and shown in JSON, so a released one is never renamed or removed, and keeps its
arguments. A pair is a singular and a plural, chosen by the argument `count`. A placeholder may
name a format: `{limit:size}` for bytes, `{count:number}`, or `{day:date}` for an ISO date.
"""

from tray.i18n.language import N_, Nn_
from tray.i18n.messages import apps, checking, config, fetch, formats, rolling, store, systems

TEMPLATES: dict[str, str | tuple[str, str]] = {
    # Text that we don't translate: from a caller of the public API, or stored by 0.1.0.
    "other": "{text}",
    "several": "{problems}",
    "about": "{subject}: {problem}",
    "bytes": Nn_("{count} byte", "{count} bytes"),
    "child-failed": N_("the process that reads it could not start, or was ended"),
    "program-upgraded": N_("notice-tray was upgraded, and has to start again"),
    "output-failed": N_("can't write the output ({cause}); what was not printed is kept"),
    "fault": N_("stopped by a fault in notice-tray ({kind})"),
    **apps.TEMPLATES,
    **checking.TEMPLATES,
    **config.TEMPLATES,
    **fetch.TEMPLATES,
    **formats.TEMPLATES,
    **rolling.TEMPLATES,
    **store.TEMPLATES,
    **systems.TEMPLATES,
}
