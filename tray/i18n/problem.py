"""Describes what went wrong as a code with arguments, which is put into words only when shown."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from string import Formatter
from typing import Any, Final, TypeAlias

from tray.i18n import language
from tray.i18n.messages import TEMPLATES
from tray.i18n.messages.borrowed import SYSTEM_ERRORS

Argument: TypeAlias = "str | float | Problem | tuple[Problem, ...]"


_MOST_WARNINGS = 60  # a little above a feed parser's own limit, so that its last warnings stay


class Problem:
    """A message for the user, kept as a code from `TEMPLATES` and its arguments.

    `str` gives English, for logs and JSON; `words` gives the user's language.
    """

    def __init__(self, code: str, /, **arguments: Argument) -> None:
        self.code: Final = code
        self.arguments: Final[Mapping[str, Argument]] = arguments

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"Problem({self.code!r}, **{self.arguments!r})"

    def __hash__(self) -> int:
        return hash((self.code, frozenset(self.arguments.items())))

    def __str__(self) -> str:
        return _ENGLISH.words(self)

    @property
    def words(self) -> str:
        return _TRANSLATED.words(self)

    @property
    def cause(self) -> "Problem":
        """The problem itself, without any subject that `about` has put in front."""
        inner = self.arguments.get("problem") if self.code == "about" else None
        return inner.cause if isinstance(inner, Problem) else self

    def about(self, subject: object) -> "Problem":
        """Returns this problem with a subject in front, such as a file, an address or a name."""
        return Problem("about", subject=str(subject), problem=self)

    def to_json(self) -> str:
        return json.dumps(self, default=lambda each: {"code": each.code, "with": each.arguments})

    @staticmethod
    def from_json(text: str) -> "Problem":
        """Reads a problem that `to_json` wrote. Raises ValueError for any other text."""
        try:
            problem = json.loads(text, object_hook=_revived)
        except TypeError as error:
            raise ValueError("not a problem") from error
        if not isinstance(problem, Problem):
            raise ValueError("not a problem")
        return problem


def first_warnings(warnings: tuple[Problem, ...]) -> tuple[Problem, ...]:
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        return (*warnings[:_MOST_WARNINGS], Problem("more-warnings", count=more))
    return warnings


def several(problems: Iterable[Problem]) -> Problem | None:
    """Returns one problem that states each of these once, or None if there are none."""
    distinct = tuple(dict.fromkeys(problems))
    return (
        Problem("several", problems=distinct) if len(distinct) > 1 else next(iter(distinct), None)
    )


def system_error_words(english: str) -> str:
    """Translates an OSError's `strerror` if it is a common one, or else returns it as it is."""
    return language._(english) if english in SYSTEM_ERRORS else english


def _revived(fields: dict[str, Any]) -> object:
    if fields.keys() == {"code", "with"}:
        return Problem(fields["code"], **fields["with"])
    return {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}


class _Speaker(Formatter):
    def __init__(self, *, translating: bool) -> None:
        self._translating = translating

    def words(self, problem: Problem) -> str:
        try:
            return self.vformat(self._template(problem), (), problem.arguments)
        except (KeyError, ValueError, TypeError):  # stored by a later release, or damaged
            return problem.code

    def get_value(self, key: int | str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        value = super().get_value(key, args, kwargs)
        is_cause = self._translating and key in ("reason", "cause", "detail")
        return system_error_words(value) if is_cause and isinstance(value, str) else value

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Problem):
            return self.words(value)
        if isinstance(value, tuple):
            return "; ".join(map(self.words, value))
        if format_spec == "date":
            return language.day(date.fromisoformat(value)) if self._translating else str(value)
        if format_spec == "number":
            return language.number(value) if self._translating else f"{value:,}"
        if format_spec == "g" and self._translating:
            return language.number(value)
        if format_spec == "size":
            return self._size(value)
        return format(value, format_spec)

    def _template(self, problem: Problem) -> str:
        template = TEMPLATES[problem.code]
        if isinstance(template, str):
            return language._(template) if self._translating else template
        count = problem.arguments["count"]
        assert isinstance(count, int)
        return language.ngettext(*template, count) if self._translating else template[count != 1]

    def _size(self, size: int) -> str:
        digits = language.number if self._translating else str
        if size % 2**20 == 0:
            return f"{digits(size >> 20)} MiB"
        if size % 2**10 == 0:
            return f"{digits(size >> 10)} KiB"
        return self.words(Problem("bytes", count=size))


_ENGLISH, _TRANSLATED = _Speaker(translating=False), _Speaker(translating=True)
