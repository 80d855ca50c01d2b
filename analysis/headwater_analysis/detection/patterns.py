"""Users' own labels. RE2 runs in linear time, so no expression can hang a worker."""

import re
from collections.abc import Iterator
from typing import Any

from headwater_analysis.detection.column import Column, Hit
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.profiles import LabelPattern

_LONGEST_EXPRESSION = 1000
_ENDS_OF_TEXT = re.compile(r"\\[AzQ]|\(\?\w*-")


def check_pattern(pattern: LabelPattern) -> None:
    """Raise `InvalidInput` if the pattern cannot be used."""
    CompiledPattern(pattern)


class CompiledPattern:
    def __init__(self, pattern: LabelPattern) -> None:
        if not pattern.values and not pattern.column_name:
            raise InvalidInput("A pattern needs an expression for values, column names or both.")
        self.label = pattern.label
        self.expression = _encoded(pattern.values or "").decode()
        #: Whether it finds in many values, parted by line breaks, whatever it finds in one.
        self.can_search_lines = not _ENDS_OF_TEXT.search(self.expression)
        self._values = _compile(pattern.values, "values", case_sensitive=True)
        self._name = _compile(pattern.column_name, "column names", case_sensitive=False)
        if self._values and self._name is None and self._values.search(b"") and self._any_value():
            raise InvalidInput("The expression for values matches every value.")

    def _any_value(self) -> bool:
        return all(self._values.search(probe) for probe in (b"a", b"0", b"~ ~"))

    @property
    def reads_values(self) -> bool:
        return self._values is not None

    def applies_to(self, column_name: str) -> bool:
        return self._name is None or self._name.search(_encoded(column_name)) is not None

    def is_found_in(self, text: str) -> bool:
        """Whether a text that is in no column holds such a value."""
        return self._name is None and self._values.search(_encoded(text)) is not None

    def find(self, column: Column) -> Iterator[Hit]:
        """Search each value alone and unchanged, so that `^` and `$` mean its ends."""
        for row, text in enumerate(column.texts):
            if match := self._values.search(encoded := _encoded(text)):
                before = encoded[: match.start()].decode(errors="replace")
                start, found = column.value_at(row).start + len(before), match[0]
                yield Hit(row, start, start + len(found), found.decode(errors="replace"))


def _encoded(text: str) -> bytes:
    # RE2's own encoding fails on a lone surrogate, with the value in its exception.
    return text.encode(errors="replace")


def _compile(expression: str | None, subject: str, *, case_sensitive: bool) -> Any:
    if not expression:
        return None
    if len(expression) > _LONGEST_EXPRESSION:
        raise InvalidInput(
            f"The expression for {subject} is over {_LONGEST_EXPRESSION} characters."
        )
    import re2

    options = re2.Options()
    options.case_sensitive = case_sensitive
    options.log_errors = False
    options.never_capture = True
    try:
        return re2.compile(_encoded(expression), options)
    except re2.error as error:
        cause = error.args[0]
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        raise InvalidInput(
            f"The expression for {subject} is not valid ({cause}). "
            "Its syntax is RE2's, which has no lookaround and no backreferences."
        ) from None
