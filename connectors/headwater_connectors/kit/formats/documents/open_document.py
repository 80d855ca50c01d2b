"""OpenDocument text, slides, drawings and sheets."""

import re
from collections.abc import Iterator

from headwater_connectors.kit.formats.archives.zips import Zip, name_of
from headwater_connectors.kit.formats.documents.gaps import ENCRYPTED, PICTURES
from headwater_connectors.kit.formats.documents.parts import each_part, open_part, tags
from headwater_connectors.kit.formats.documents.xml_text import XmlText
from headwater_connectors.kit.formats.errors import Opaque, OtherFormat
from headwater_connectors.kit.formats.pieces import FileType, Member, Piece
from headwater_connectors.kit.formats.spreadsheets.ods import ods_pieces

_KIND = re.compile(rb"application/vnd\.(?:oasis\.opendocument|sun\.xml)\.([a-z]+)")
_WITHOUT_TEXT = re.compile(
    r"mimetype|layout-cache|(.*/)?(settings\.xml|manifest\.rdf)|pictures/tablepreview\d+\.svm"
    r"|(.*/)?(meta-inf|thumbnails|configurations2|objectreplacements|fonts)/.*"
)
_PLACES = {"content.xml": "", "styles.xml": "a header or a footer", "meta.xml": "its properties"}


def read_open_document(package: Zip) -> Iterator[Piece]:
    """Raises `OtherFormat` for another program's package, which is then read as an archive."""
    with open_part(package, "mimetype") as stream:
        if not (kind := _KIND.match(stream.read(100))):
            raise OtherFormat
    has_sheets = kind[1] in (b"spreadsheet", b"calc")
    yield FileType("OpenDocument", "sheet" if has_sheets else "table")
    if any(tag == "encryption-data" for tag, _ in tags(package, "meta-inf/manifest.xml")):
        raise Opaque(ENCRYPTED)
    names = dict.fromkeys(("content.xml", *package.parts))
    yield from each_part(_part(package, name, has_sheets) for name in names)


def _part(package: Zip, name: str, has_sheets: bool) -> Iterator[Piece]:
    member = package.parts[name]
    if _WITHOUT_TEXT.fullmatch(name):
        return
    if has_sheets and name == "content.xml":
        yield from ods_pieces(package, name)
    elif re.fullmatch(r"(.*/)?(pictures|media)/.*", name):
        yield PICTURES
    elif name.rpartition("/")[2] in _PLACES or name.startswith(("basic/", "dialogs/")):
        place = _PLACES.get(name, "an embedded object")
        yield from XmlText(package, place, is_open_document=True).read(name)
    else:
        yield Member((name_of(member),), package.inside(member))
