"""Word, PowerPoint and Excel files since 2007. Every part is read, or said to be left out."""

import re
from collections.abc import Iterator

from headwater_connectors.kit.formats.archives.zips import Zip, name_of
from headwater_connectors.kit.formats.documents.gaps import MACROS, OBJECTS, PICTURES
from headwater_connectors.kit.formats.documents.parts import each_part, open_part, related, tags
from headwater_connectors.kit.formats.documents.xml_text import XmlText
from headwater_connectors.kit.formats.errors import BadFile, OtherFormat
from headwater_connectors.kit.formats.markup.html_text import html_text
from headwater_connectors.kit.formats.opaque import strings_in
from headwater_connectors.kit.formats.pieces import FileType, Member, Passage, Piece

_WITHOUT_TEXT = re.compile(
    r"\[content_types\]\.xml|\[trash\]/.*|docprops/(app\.xml|thumbnail\..*)|_xmlsignatures/.*"
    r"|.*/(theme|fonts|printersettings)/.*|.*(toolbars|signature\w*|customizations)\.bin"
    r"|xl/(.*/)?(styles|calcchain|metadata|binaryindex\d*)(\.xml|\.bin)?"
    r"|word/(glossary/)?(styles\w*|fonttable|numbering)\.xml"
)
_MEDIA = re.compile(r"(.*/)?(media|ink)/.*")
_PLACES = {
    r"docprops/": "its properties",
    r".*/header": "a header",
    r".*/footer": "a footer",
    r".*/(foot|end)notes": "the notes",
    r".*comment": "the comments",
    r".*/charts/": "a chart",
    r".*/pivotcache/": "the data behind a pivot table",
    r".*/externallinks/": "the values kept from a linked workbook",
    r".*/(drawings|diagrams)/": "a drawing",
    r".*/slide(master|layout)s/": "the slides' design",
    r"": "its settings or other parts",
}


def read_office(package: Zip) -> Iterator[Piece]:
    """Raises `OtherFormat` for another program's package, which is then read as an archive."""
    main = next((n for kind, n in related(package, "").values() if kind == "officeDocument"), "")
    #: Empty for the body, whose lines are counted. None for a part that was read as a table.
    places: dict[str, str | None] = {}
    first: list[Iterator[Piece]] = []
    if main.startswith("word/"):
        yield FileType("Word")
        places[main] = ""
    elif main.startswith("ppt/"):
        yield FileType("PowerPoint")
        places |= _slide_places(package, main)
    elif main.startswith("xl/") or "workbook" in main:
        from headwater_connectors.kit.formats.spreadsheets.xlsx import workbook_pieces

        yield FileType("Excel", "sheet")
        first.append(workbook_pieces(package, main, places))
    else:
        raise OtherFormat
    if main not in package.parts:
        raise BadFile("it is damaged: its main part is missing")
    # The body comes first, so that its lines are counted from 1.
    names = sorted(package.parts, key=lambda name: name != main)
    yield from each_part([*first, *(_part(package, name, places) for name in names)])


def _slide_places(package: Zip, main: str) -> dict[str, str]:
    parts = related(package, main)
    listed = (given for tag, given in tags(package, main) if tag == "sldId")
    ids = (value for given in listed for key, value in given.items() if key.endswith(":id"))
    places = {}
    for number, (_, slide) in enumerate(filter(None, map(parts.get, ids)), 1):
        places[slide] = f"slide {number}"
        for kind, name in related(package, slide).values():
            if kind in ("notesSlide", "comments"):
                places[name] = f"the {kind.removesuffix('Slide')} of slide {number}"
    return places


def _part(package: Zip, name: str, places: dict[str, str | None]) -> Iterator[Piece]:
    place = places.get(name, next(p for mark, p in _PLACES.items() if re.match(mark, name)))
    member = package.parts[name]
    if place is None or _WITHOUT_TEXT.fullmatch(name) or not member.file_size:
        return
    if name.endswith(".rels"):
        links = (given for _, given in tags(package, name) if "TargetMode" in given)
        yield Passage("\n".join(given.get("Target", "") for given in links), "a link")
    elif _MEDIA.fullmatch(name):
        yield PICTURES
    elif name.endswith(".xml") and name.startswith(("word/", "ppt/", "xl/", "docprops/")):
        yield from XmlText(package, place).read(name)
    elif name.endswith("vbaproject.bin"):
        yield MACROS
    elif "/activex/" in name:
        yield OBJECTS
    elif name.endswith(".vml") or re.fullmatch(r"xl/(?!embeddings/).*\.bin", name):
        package.content.check_memory(member.file_size)
        with open_part(package, name) as stream:
            data = stream.read()
        # Excel's VML is often no sound XML.
        is_markup = name.endswith(".vml")
        yield Passage(
            html_text(data.decode(errors="replace")) if is_markup else strings_in(data), place
        )
    elif name.startswith("customxml/"):
        yield from XmlText(package, place).read(name)
    else:
        yield Member((name_of(member).rpartition("/")[2],), package.inside(member))
