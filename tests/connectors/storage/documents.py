"""Small archives and documents, built by hand."""

import io
import struct
import tarfile
import zipfile

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.pieces import Passage
from headwater_connectors.kit.formats.readers import read_file
from headwater_connectors.kit.formats.settings import FileLimits
from tests.connectors.storage.reading import CARD, read

EXPORT = ("id,note\n" + "".join(f"{n},shipped\n" for n in range(50)) + f"50,{CARD}\n").encode()
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(50)


def zipped(members: dict, method=zipfile.ZIP_DEFLATED) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(members: dict, compression="") -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def relationships(*targets: tuple[str, str]) -> str:
    listed = (
        f'<Relationship Id="r{n}" Type="x/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(targets)
    )
    return f"<Relationships>{''.join(listed)}</Relationships>"


def office(main: str, parts: dict) -> bytes:
    root = relationships(("officeDocument", main))
    return zipped({"[Content_Types].xml": "<Types/>", "_rels/.rels": root, **parts})


def open_document(kind: str, body: str, parts=None) -> bytes:
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:body>{body}</office:body>",
            **(parts or {}),
        }
    )


def pdf(*pages: str, on_page="", in_catalog="", more=()) -> bytes:
    """Each page is given by its drawing commands. The objects in `more` are numbered from 3."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [f"<</Type/Catalog/Pages 2 0 R{in_catalog}>>", "", *more]
    kids = []
    for commands in pages:
        objects.append(pdf_stream(commands))
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects)} 0 R{font}{on_page}>>")
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/MediaBox[0 0 600 800]/Count {len(kids)}/Kids[{' '.join(kids)}]>>"
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.7\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode("latin-1")


def pdf_stream(data: str, entries="") -> str:
    return f"<</Length {len(data)}{entries}>>\nstream\n{data}\nendstream"


def compound(streams: dict[str, bytes]) -> bytes:
    """A compound file without folders. Each stream is padded to 4,096 bytes."""
    end, none = 0xFFFFFFFE, 0xFFFFFFFF
    entry = struct.Struct("<64sHBBIII36xIQ")
    table, body = [0xFFFFFFFD, 2, end], b""
    entries = entry.pack("Root Entry".encode("utf-16-le"), 22, 5, 1, none, none, 1, end, 0)
    for number, (name, data) in enumerate(streams.items(), 1):
        after = number + 1 if number < len(streams) else none
        named = name.encode("utf-16-le"), 2 * len(name) + 2
        entries += entry.pack(*named, 2, 1, none, after, none, len(table), 4096)
        table += [*range(len(table) + 1, len(table) + 8), end]
        body += data.ljust(4096, b"\0")
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    sectors = struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff")
    return header.ljust(512, b"\xff") + sectors + entries.ljust(1024, b"\0") + body


def content_of(data: bytes) -> Content:
    return Content(lambda: io.BytesIO(data), len(data), FileLimits())


def places(data: bytes) -> list[str]:
    """The place of each passage that holds the card as one value, or else its line."""
    found = []
    for _, piece in read_file(content_of(data)):
        if isinstance(piece, Passage):
            text = piece.text if isinstance(piece.text, str) else piece.text.decode()
            lines = enumerate(text.splitlines(), 1)
            found += [piece.place or f"line {n}" for n, line in lines if CARD in line.split()]
    return found


def scanned(folder, files: dict[str, bytes]):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return read(folder)


def with_cards(result) -> set[str]:
    return {name for name, _, label in result.findings if label == "CARD_NUMBER"}
