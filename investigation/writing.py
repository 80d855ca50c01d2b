"""Text that people write, made safe to store."""

from detection import MAX_TEXT_LENGTH
from detection.blanking import blank
from graph_schema.errors import InvalidInput


def blanked(text: str) -> tuple[str, list[str]]:
    """Without card numbers and secrets, and the labels of what was taken out."""
    if len(text) > MAX_TEXT_LENGTH:
        raise InvalidInput(f"A text may be at most {MAX_TEXT_LENGTH} characters long.")
    return blank(text)


def checked_name(name: str) -> str:
    """A name cannot be blanked and still serve, so one that holds a secret is refused."""
    if found := blanked(name)[1]:
        raise InvalidInput(f"A name cannot hold a {found[0]}.")
    return name
