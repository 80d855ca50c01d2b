"""The cells of a Databricks notebook, which its export may hide in comments."""

import re

#: Starts a cell that runs code in another language, or another notebook.
FOREIGN_CELL = r"%%?(?:python|py|pyspark|scala|r|sh|fs|run)\b"

_MAGIC_CELL = re.compile(r"^-- MAGIC ++%sql\b.*+(?:\n(?:-- MAGIC\b.*+)?(?![^\n]))*+", re.MULTILINE)
_PREFIX = re.compile(r"^(?:-- MAGIC ++%sql\b|-- MAGIC\b|%sql\b)", re.MULTILINE)
_BARE_MAGIC = re.compile(r"^%%?sql\b", re.MULTILINE)
_HIDDEN_FOREIGN_CELL = re.compile(rf"^-- MAGIC ++({FOREIGN_CELL})", re.MULTILINE)


def with_sql_cells(text: str) -> str:
    """Make each `%sql` cell plain SQL, and any other code a command. Lines keep their numbers."""
    if "-- MAGIC" in text:
        text = _HIDDEN_FOREIGN_CELL.sub(r"\1 --", text)
    if "%sql" not in text:
        return text
    return _BARE_MAGIC.sub("", _MAGIC_CELL.sub(lambda cell: _PREFIX.sub("", cell[0]), text))
