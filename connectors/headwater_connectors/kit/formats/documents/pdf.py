"""PDF, through PDFium. It runs in a process of its own."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO, Any

import pypdfium2
from pypdfium2 import raw

from headwater_connectors.kit.formats.documents.gaps import ENCRYPTED, PICTURES
from headwater_connectors.kit.formats.errors import BadFile, Opaque
from headwater_connectors.kit.formats.isolated import Embedded
from headwater_connectors.kit.formats.pieces import LeftOut, Passage

#: PDFium keeps all that it has parsed until the document is closed.
_PAGES_AT_ONCE = 200
_SAMPLED_CHARACTERS = 40
#: Letters that were turned into outlines are paths of many segments. A rule or a box is not.
_OUTLINE_SEGMENTS, _FEWEST_OUTLINES = 12, 200
_PROPERTIES = ("Title", "Author", "Subject", "Keywords")
_UNMAPPED = LeftOut("some of its text is in a font that does not say which letters it draws")
_DRAWN = LeftOut("it has drawings, which may be letters, that were not read")
_RECORDINGS = (raw.FPDF_ANNOT_SOUND, raw.FPDF_ANNOT_MOVIE, raw.FPDF_ANNOT_RICHMEDIA)

_Piece = Passage | LeftOut | Embedded


def pdf_pieces(stream: IO[bytes]) -> Iterator[_Piece]:
    """Yield each page's text with its annotations, and then what the document has besides."""
    pictured: set[LeftOut] = set()
    has_text = False
    damaged = 0
    with closing(_open(stream)) as document:
        count = len(document)
        for first in range(0, count, _PAGES_AT_ONCE):
            with closing(_open(stream)) as part:
                for index in range(first, min(first + _PAGES_AT_ONCE, count)):
                    try:
                        pieces = list(_page(part, index))
                    except pypdfium2.PdfiumError:
                        damaged += 1
                        continue
                    pictured.update(each for each in pieces if each in (PICTURES, _DRAWN))
                    has_text |= any(isinstance(p, Passage) and p.text.strip() for p in pieces)
                    yield from (each for each in pieces if each not in (PICTURES, _DRAWN))
        yield from _embedded(document)
        if pictured and not has_text:
            yield LeftOut("it is an image: its pages have no text, as those of a scan have none")
        else:
            yield from sorted(pictured, key=str)
            properties = map(document.get_metadata_value, _PROPERTIES)
            yield Passage("\n".join(properties), "its properties")
            titles = (mark.get_title() for mark in document.get_toc())
            yield Passage("\n".join(titles), "its bookmarks")
    if damaged:
        raise BadFile(f"it is damaged: {damaged:,} of its {count:,} pages cannot be read")


def _open(stream: IO[bytes]) -> Any:
    try:
        document = pypdfium2.PdfDocument(stream)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Opaque(ENCRYPTED) from None
        raise
    document.init_forms()
    return document


def _page(document: Any, index: int) -> Iterator[_Piece]:
    place = f"page {index + 1}"
    with closing(document[index]) as page, closing(page.get_textpage()) as characters:
        # PDFium gives a hyphen at the end of a line as a mark, and joins the lines.
        text = characters.get_text_range().replace("\r\n", "\n").replace("\ufffe", "-")
        yield Passage(text, place)
        count = characters.count_chars()
        sample = range(0, count, count // _SAMPLED_CHARACTERS + 1)
        unmapped = sum(raw.FPDFText_HasUnicodeMapError(characters, at) == 1 for at in sample)
        if unmapped * 5 > len(sample):
            yield _UNMAPPED
        yield from _pictures(page)
        for at in range(raw.FPDFPage_GetAnnotCount(page)):
            if annotation := raw.FPDFPage_GetAnnot(page, at):
                yield from _annotation(document, annotation, place)
                raw.FPDFPage_CloseAnnot(annotation)


def _pictures(page: Any) -> Iterator[LeftOut]:
    count = raw.FPDFPage_CountObjects(page)
    waiting = [raw.FPDFPage_GetObject(page.raw, at) for at in range(count)]
    segments = 0
    while waiting:
        kind = raw.FPDFPageObj_GetType(each := waiting.pop())
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            yield PICTURES
            return
        if kind == raw.FPDF_PAGEOBJ_FORM:
            count = raw.FPDFFormObj_CountObjects(each)
            waiting += [raw.FPDFFormObj_GetObject(each, at) for at in range(count)]
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            count = raw.FPDFPath_CountSegments(each)
            segments += count if count >= _OUTLINE_SEGMENTS else 0
    if segments >= _FEWEST_OUTLINES:
        yield _DRAWN


def _annotation(document: Any, annotation: Any, place: str) -> Iterator[_Piece]:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if kind == raw.FPDF_ANNOT_WIDGET:
        value = _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
        name = _string(raw.FPDFAnnot_GetStringValue, annotation, b"T")
        if form := document.formenv:
            value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation) or value
            name = _string(raw.FPDFAnnot_GetFormFieldName, form, annotation) or name
        if value:
            yield Passage(f"{name}: {value}", f"a form field on {place}")
    elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
        if attached := raw.FPDFAnnot_GetFileAttachment(annotation):
            yield _attachment(pypdfium2.PdfAttachment(attached, document))
    elif kind == raw.FPDF_ANNOT_LINK:
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
        address = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
        raw.FPDFAction_GetURIPath(document, action, address, len(address))
        text += "\n" + address.value.decode(errors="replace")
    elif kind in (*_RECORDINGS, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK):
        yield PICTURES
    if text := text.strip() or _string(raw.FPDFAnnot_GetStringValue, annotation, b"RC"):
        yield Passage(text, f"an annotation on {place}")


def _embedded(document: Any) -> Iterator[_Piece]:
    yield from map(_attachment, map(document.get_attachment, range(document.count_attachments())))
    # What was typed into an XFA form is kept as XML, and is on no page.
    for at in range(raw.FPDF_GetXFAPacketCount(document)):
        name = ctypes.create_string_buffer(100)
        raw.FPDF_GetXFAPacketName(document, at, name, len(name))
        if name.value in (b"datasets", b""):
            size = ctypes.c_ulong()
            raw.FPDF_GetXFAPacketContent(document, at, None, 0, size)
            data = ctypes.create_string_buffer(size.value)
            raw.FPDF_GetXFAPacketContent(document, at, data, len(data), size)
            yield Embedded("form.xml", data.raw)


def _attachment(attachment: Any) -> _Piece:
    try:
        return Embedded(attachment.get_name(), bytes(attachment.get_data()))
    except pypdfium2.PdfiumError:
        return LeftOut("a file that is attached to it could not be taken out")


def _string(function: Callable[..., int], *arguments: object) -> str:
    """PDFium is asked twice for a string: first for its length."""
    buffer = ctypes.create_string_buffer(function(*arguments, None, 0))
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw[:-2].decode("utf-16-le", "replace")
