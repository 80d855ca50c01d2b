"""What all archives do with their members."""

from collections.abc import Iterable, Iterator

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.pieces import Member, Passage, Piece

#: Beyond these, empty members are no assets. They cost an archive next to nothing.
_MOST_EMPTY = 100


def member_pieces(members: Iterable[Content]) -> Iterator[Piece]:
    """Yield each content as a member, under its name."""
    empty: list[str] = []
    for member in members:
        if not member.stored_size:
            empty.append(member.name)
        if member.stored_size or len(empty) <= _MOST_EMPTY:
            yield Member((member.name,), member)
    if unlisted := empty[_MOST_EMPTY:]:
        yield Passage("\n".join(unlisted), "the names of its empty files")
