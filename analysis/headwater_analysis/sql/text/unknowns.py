"""How an unknown part is written in the text that goes to the parser.

Whoever builds SQL with a part that is not known (a template's variable, or a piece of a folded
string) writes `marker(name)` in its place. `name` is what a user would have to set, without its
sigil: "schema" for `${schema}`, "params.day" for `{{ params.day }}`.

A marker is one unquoted word in every dialect. It may be glued to other characters of a name, stand
inside any quotes, and be folded to either case. The analysis reads a statement with markers so:

- In a value's place, a marker costs nothing.
- In a table's name, it makes the name a pattern, which may fit one known table.
- It is never the name of a real table or column, and no result shows it. Results show `${name}`.
- The statement lists under `unset` each variable without which its lineage is incomplete.
"""

import re

_PREFIX = "hwvar_"
MARKER = re.compile(rf"{_PREFIX}((?:[a-z0-9]|_[0-9a-f]{{2}})*+)_z", re.IGNORECASE | re.ASCII)
#: Starts the reason of a doubt that the variables in it would settle. It sorts after any other.
UNSET = "~unset "
#: Starts the name of a part that another file writes. Even in a value's place it may be a query.
FROM_A_FILE = "included:"
_NOT_PLAIN = re.compile(rb"[^a-z0-9]")
_ESCAPE = re.compile(rb"_([0-9a-f]{2})")


def marker(name: str) -> str:
    """Return the word that stands for the unknown value of this variable."""
    escaped = _NOT_PLAIN.sub(lambda byte: b"_%02x" % byte[0][0], name.encode(errors="replace"))
    return f"{_PREFIX}{escaped.decode()}_z"


def has_marker(text: str) -> bool:
    return _PREFIX in text.lower() and MARKER.search(text) is not None


def variables_in(text: str) -> list[str]:
    """List the variables whose markers are in a text, each once and in order."""
    return list(dict.fromkeys(map(_variable, MARKER.finditer(text))))


def shown(text: str) -> str:
    """Write each marker in a text as `${name}`, for people to read."""
    return MARKER.sub(lambda found: f"${{{_variable(found)}}}", text)


def _variable(found: re.Match[str]) -> str:
    escaped = found[1].lower().encode()
    return _ESCAPE.sub(lambda code: bytes([int(code[1], 16)]), escaped).decode(errors="replace")
