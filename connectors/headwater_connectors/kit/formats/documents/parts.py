"""The XML parts of a document that is kept as a zip file, parsed as a stream."""

import posixpath
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import IO, Any
from urllib.parse import unquote
from xml.parsers import expat
from zipfile import BadZipFile

from headwater_connectors.kit.formats.archives.zips import Zip
from headwater_connectors.kit.formats.errors import BadFile, OverLimit, cause_without_content
from headwater_connectors.kit.formats.pieces import Piece

Attributes = dict[str, str]

_CHUNK = 1 << 18
#: Tags that are opened and never closed are what makes a parser's memory grow.
_MOST_OPEN_TAGS = 1_000_000


@lru_cache(4096)
def local(name: str) -> str:
    """Return a tag's name without its prefix, which programs choose freely."""
    return name.rpartition(":")[2]


def attribute(attributes: Attributes, name: str) -> str:
    return next((value for key, value in attributes.items() if local(key) == name), "")


def open_part(package: Zip, name: str) -> IO[bytes]:
    """Open a part, which counts towards the file's limits."""
    member = package.parts[name]
    package.content.check_ratio(member.file_size, member.compress_size)
    package.content.count_unpacked(member.file_size)
    return package.open(member)


def parse(
    package: Zip,
    name: str,
    start: Callable[[str, Attributes], None],
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> Iterator[None]:
    """Call the handlers for a part, and pause after each chunk so that their work can be taken."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text, _refuse_entity
    fed = open_tags = 0
    with open_part(package, name) as stream:
        while chunk := stream.read(_CHUNK):
            parser.Parse(chunk)
            fed += len(chunk)
            open_tags += chunk.count(b"<") - 2 * chunk.count(b"</") - chunk.count(b"/>")
            is_endless = fed - parser.CurrentByteIndex > package.content.limits.max_row_characters
            if is_endless or open_tags > _MOST_OPEN_TAGS:
                raise BadFile("its XML has tags that do not end")
            yield
    if fed:
        parser.Parse(b"", True)
    yield


def tags(package: Zip, name: str) -> Iterator[tuple[str, Attributes]]:
    """Yield each tag of a part with its attributes. A part that is missing has none."""
    found: list[tuple[str, Attributes]] = []
    if name in package.parts:
        for _ in parse(package, name, lambda tag, given: found.append((local(tag), given))):
            yield from found
            found.clear()


def related(package: Zip, name: str) -> dict[str, tuple[str, str]]:
    """Return the kind and the name of each part that a part refers to, by the reference's id."""
    folder, file = posixpath.split(name)
    parts = {}
    for _, given in tags(package, posixpath.join(folder, "_rels", f"{file}.rels")):
        path = posixpath.join("/", folder, given.get("Target", "").replace("\\", "/"))
        path = posixpath.normpath(path).lstrip("/").lower()
        kind = given.get("Type", "").rpartition("/")[2]
        parts[given.get("Id", "")] = kind, path if path in package.parts else unquote(path)
    return parts


def each_part(parts: Iterable[Iterator[Piece]]) -> Iterator[Piece]:
    """Read every part. The first that is damaged is reported after the others were read."""
    cause = None
    for pieces in parts:
        try:
            yield from pieces
        except OverLimit:
            raise
        except (BadFile, BadZipFile, expat.ExpatError, zlib.error, ValueError, KeyError) as error:
            cause = cause or cause_without_content(error)
    if cause:
        raise BadFile(cause)


def _refuse_entity(*_: Any) -> None:
    raise BadFile("its XML declares entities, which no document needs")
