"""The SQL cells of a Databricks notebook, which its export may hide in comments."""

import re

_MAGIC_CELL = re.compile(r"^-- MAGIC ++%sql\b.*+(?:\n(?:-- MAGIC\b.*+)?(?![^\n]))*+", re.MULTILINE)
_PREFIX = re.compile(r"^(?:-- MAGIC ++%sql\b|-- MAGIC\b|%sql\b)", re.MULTILINE)
_BARE_MAGIC = re.compile(r"^%sql\b", re.MULTILINE)


def with_sql_cells(text: str) -> str:
    """Make each `%sql` cell plain SQL. Every line keeps its number."""
    if "%sql" not in text:
        return text
    return _BARE_MAGIC.sub("", _MAGIC_CELL.sub(lambda cell: _PREFIX.sub("", cell[0]), text))
