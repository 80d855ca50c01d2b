"""The documents whose readers run in a process of their own."""

from collections.abc import Iterator

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.isolated import read_isolated
from headwater_connectors.kit.formats.pieces import FileType, Passage, Piece


def read_pdf(content: Content) -> Iterator[Piece]:
    yield FileType("PDF")
    yield Passage(content.start.partition(b"%PDF-")[0].strip(b"\0\xef\xbb\xbf"), "its start")
    yield from read_isolated("documents.pdf:pdf_pieces", content)


def read_rtf(content: Content) -> Iterator[Piece]:
    yield FileType("RTF")
    yield from read_isolated("documents.rtf:rtf_pieces", content)


def read_compound(content: Content) -> Iterator[Piece]:
    for piece in read_isolated("documents.compound:compound_pieces", content):
        if isinstance(piece, bytes):
            from headwater_connectors.kit.formats.spreadsheets.xls import xls_pieces

            yield from xls_pieces(piece, content)
        else:
            yield piece
