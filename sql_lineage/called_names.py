"""The functions that a statement calls and that are not SQL's own, picked out of its text."""

import re

from sqlglot import Parser, Tokenizer

_CALL = re.compile(r"""(?<!\w)(\w++)["`\]]?\s*+\(""")
_BUILT_IN = frozenset(name.lower() for name in (*Parser.FUNCTIONS, *Tokenizer.KEYWORDS))


def called_names(sql: str) -> set[str]:
    """In lower case and without their schemas. A table before its columns looks like one too."""
    return {name.lower() for name in _CALL.findall(sql)} - _BUILT_IN
