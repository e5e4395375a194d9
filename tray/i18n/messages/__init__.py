"""The English words for each problem's code, in one table for each stage.

A code is stored and shown in JSON, so a released one is never renamed or removed, and keeps its
arguments. A pair is a singular and a plural, chosen by the argument `count`. A placeholder may
name a format: `{limit:size}` for bytes, `{count:number}`, or `{day:date}` for an ISO date.
"""

from tray.i18n.messages import checking, config, fetch, formats, general, store, systems

TEMPLATES: dict[str, str | tuple[str, str]] = {
    **checking.TEMPLATES,
    **config.TEMPLATES,
    **fetch.TEMPLATES,
    **formats.TEMPLATES,
    **general.TEMPLATES,
    **store.TEMPLATES,
    **systems.TEMPLATES,
}
