import base64
import io
import struct
import zlib
from email.message import EmailMessage

import openpyxl
import openpyxl.comments
import xlwt

from headwater_connectors.kit.formats.documents.rtf import rtf_pieces
from tests.connectors.storage.documents import (
    EXPORT,
    PICTURE,
    compound,
    office,
    open_document,
    pdf,
    pdf_stream,
    places,
    relationships,
    scanned,
    with_cards,
    zipped,
)
from tests.connectors.storage.reading import CARD, read

FIRST, LAST = CARD[:6], CARD[6:]
SCAN = "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def shown(text: str) -> str:
    return f"BT /F 12 Tf 50 700 Td ({text}) Tj ET"


def run(text: str, tag="t") -> str:
    return f"<w:r><w:{tag}>{text}</w:{tag}></w:r>"


def test_a_pdf_by_page_with_its_fields_annotations_and_files(tmp_path):
    pages = pdf(*[shown("Order 17 shipped")] * 201, shown(f"Paid with {CARD}"))
    assert places(pages) == ["page 202"]
    form = pdf(
        shown("Order form"),
        on_page="/Annots[3 0 R 4 0 R]",
        in_catalog="/AcroForm<</Fields[3 0 R]>>"
        "/Names<</EmbeddedFiles<</Names[(a)<</F(orders.csv)/EF<</F 5 0 R>>>>]>>>>",
        more=[
            f"<</Subtype/Widget/FT/Tx/Rect[0 0 9 9]/T(pan)/V({CARD})>>",
            f"<</Subtype/Text/Rect[0 0 9 9]/Contents(Use {CARD})>>",
            pdf_stream(EXPORT.decode()),
        ],
    )
    assert places(form) == ["a form field on page 1", "an annotation on page 1"]
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/Root"
    result = scanned(
        tmp_path,
        {
            "form": form,
            "scan.pdf": pdf(SCAN),
            "mixed.pdf": pdf(shown("Cover letter"), SCAN),
            "locked.pdf": pdf(shown(CARD)).replace(b"/Root", lock.encode()),
        },
    )
    assert with_cards(result) == {"form", "orders.csv"}
    extents = [result.extents[name] for name in ("form", "scan.pdf", "mixed.pdf", "locked.pdf")]
    assert [each.examination for each in extents] == ["WHOLE", "NOT_READ", "SAMPLED", "NOT_READ"]
    assert extents[1].reason.startswith("It is an image")
    assert (extents[3].reason, result.warnings) == ("It is encrypted.", "")


def test_a_pdf_that_exhausts_its_reader_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADWATER_MAX_FILE_MEMORY_BYTES", "1000")
    packed = zlib.compress(b"0 0 m 1 1 l S " * 1_500_000).decode("latin-1")
    bomb = pdf("", more=[pdf_stream(packed, "/Filter/FlateDecode")])
    bomb = bomb.replace(b"/Contents 4", b"/Contents 3")
    result = scanned(tmp_path, {"a.pdf": bomb, "b.pdf": pdf(shown(f"Paid with {CARD}"))})
    assert "HEADWATER_MAX_FILE_MEMORY_BYTES" in result.extents["a.pdf"].reason
    assert with_cards(result) == {"b.pdf"}


def test_word(tmp_path):
    split = f"<w:p>{run(FIRST)}<w:proofErr/>{run(LAST)}</w:p>"
    box = f"<w:txbxContent>{split}</w:txbxContent>"
    body = (
        f"<w:p>{run('Orders')}</w:p>"
        f"<w:tbl><w:tr><w:tc><w:p>{run('17')}</w:p></w:tc><w:tc>{split}</w:tc></w:tr></w:tbl>"
        f"<w:p>{run(FIRST)}<w:del>{run(LAST, 'delText')}</w:del><w:ins>{run('XX')}</w:ins></w:p>"
        f"<w:p>{run('1')}<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:p>"
    )
    parts = {f"word/{name}.xml": f"<a>{split}</a>" for name in ("header1", "footnotes", "comments")}
    document = office("word/document.xml", {**parts, "word/document.xml": f"<a>{body}</a>"})
    assert places(document) == [
        *("line 2", "line 3", "line 4", "a header", "the notes", "the comments")
    ]
    more = {"word/media/1.png": PICTURE, "word/embeddings/in.csv": EXPORT, "word/footer1.xml": "<"}
    pictured = office("word/document.xml", {**more, "word/document.xml": split})
    result = scanned(tmp_path, {"letter": document, "pictured.docx": pictured})
    assert with_cards(result) == {"letter", "pictured.docx", "in.csv"}
    assert result.findings["letter", "", "CARD_NUMBER"].places[0] == "line 2"
    assert result.extents["letter"].examination == "WHOLE"
    assert "images" in result.extents["pictured.docx"].reason
    assert "damaged" in result.extents["pictured.docx"].reason


def test_slides_are_numbered_as_they_are_shown():
    text = f"<a:p>{run(FIRST)}{run(LAST)}</a:p>"
    slides = relationships(("slide", "slides/slide1.xml"), ("slide", "/ppt/slides/slide2.xml"))
    parts = {
        "ppt/presentation.xml": '<a><p:sldId id="9" r:id="r1"/><p:sldId r:id="r0"/></a>',
        "ppt/_rels/presentation.xml.rels": slides,
        "ppt/slides/slide1.xml": text,
        "ppt/slides/slide2.xml": "<a/>",
        "ppt/slides/_rels/slide2.xml.rels": relationships(("notesSlide", "../notes/1.xml")),
        "ppt/notes/1.xml": text,
    }
    assert places(office("ppt/presentation.xml", parts)) == ["slide 2", "the notes of slide 1"]


def test_open_document_text_and_slides():
    note = "<text:note><text:note-citation>1</text:note-citation></text:note>"
    text = f"<text:p>Card<text:s/>{FIRST}<text:span>{LAST}</text:span>{note}</text:p>"
    document = open_document("text", f"<text:h>Orders</text:h>{text}", {"styles.xml": text})
    assert places(document) == ["line 2", "a header or a footer"]
    slides = f"<draw:page/><draw:page>{text}</draw:page>"
    assert places(open_document("presentation", slides)) == ["slide 2"]


def test_rtf():
    rtf = (
        rf"{{\rtf1{{\fonttbl{{\f0 {CARD};}}}}{{\header {CARD}}}Orders\par "
        rf"\u8364? \'34{FIRST[1:]}{{\b {LAST}}}{{\deleted {CARD}}}\par}}"
    )
    assert places(rtf.encode()) == [
        *("line 2", "a header, a note, a field or a text box", "its deleted text")
    ]


def test_an_rtf_font_has_its_own_code_page():
    rtf = rb"{\rtf1\ansicpg1252{\fonttbl{\f1\fcharset204 A;}}{\f1\'c4\'e0} \'e9}"
    assert next(rtf_pieces(io.BytesIO(rtf))).text == "\u0414\u0430 é"


def test_office_files_from_before_2007(tmp_path):
    text = f"Orders\r17\x07{CARD}\x07\x07{CARD}99\r".encode()
    word = bytearray(2048)
    struct.pack_into("<H", word, 0, 0xA5EC)
    struct.pack_into("<II", word, 0xFA, 21, 12)
    word[512 : 512 + len(text)] = text
    # The second card is marked as deleted, and 99 took its place.
    struct.pack_into("<IIB", word, 1024, 512 + len(text) - 19, 512 + len(text) - 3, 8)
    word[1040:1044], word[1535] = b"\x03\0\x08\x01", 1
    table = struct.pack("<BIII2xI2x8xI", 2, 16, 0, len(text), 1 << 30 | 1024, 2)
    document = compound({"WordDocument": bytes(word), "0Table": table})
    assert places(document) == ["line 2", "its deleted text"]
    records = struct.pack("<HHIHHI", 15, 1006, 24, 0, 4008, 16) + CARD.encode()
    body = f"Paid with {CARD}".encode("utf-16-le")
    files = {
        "a.doc": document,
        "a.ppt": compound({"PowerPoint Document": records}),
        "a.msg": compound({"__properties_version1.0": b"", "__substg1.0_1000001F": body}),
    }
    result = scanned(tmp_path, files)
    assert with_cards(result) == set(files)
    assert {each.examination for each in result.extents.values()} == {"WHOLE"}


def message(text: str, **options) -> EmailMessage:
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Billing", "Orders"
    mail.set_content(text, **options)
    return mail


def test_email_and_mailboxes(tmp_path):
    wrapped = message(f"{'é' * 11} {CARD}", cte="quoted-printable")
    assert CARD not in wrapped.as_string()
    page = message(f"<p>{FIRST}<b>{LAST}</b></p>", subtype="html", charset="utf-16", cte="base64")
    forward = message("See below.\n\nFrom now on, pay less.")
    forward.add_attachment(page)
    forward.add_attachment(zipped({"in.csv": EXPORT}), "application", "zip", filename="ü.zip")
    encoded = b"From: a\nTo: b\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    encoded += base64.encodebytes(bytes(wrapped))
    mails = [bytes(message("Hello")), bytes(wrapped), bytes(forward), encoded]
    mailbox = b"".join(b"From a Sat Jan  3 01:05:34 2026\n%b\n" % mail for mail in mails)
    assert places(mailbox) == ["message 2", "message 3", "the message"]
    assert places(mailbox.replace(b"\n", b"\r")) == places(mailbox)
    assert places(wrapped.as_string().encode("utf-16")) == ["the message"]
    result = scanned(tmp_path, {"Inbox": mailbox, "1": bytes(wrapped).replace(b"\n", b"\r\n")})
    assert with_cards(result) == {"Inbox", "1", "in.csv", "attachment"}
    assert str(result.assets["in.csv"].parent.name) == "ü.zip"
    assert result.extents["Inbox"].examination == "WHOLE"


def test_open_document_sheets_with_repeats_and_comments(tmp_path):
    def row(cells: str, repeats=1) -> str:
        return f'<table-row table:number-rows-repeated="{repeats}">{cells}</table-row>'

    def cell(text: str, given="", more="") -> str:
        return f"<table-cell {given}>{more}<text:p>{text}</text:p></table-cell>"

    def book(*rows: str) -> bytes:
        return open_document("spreadsheet", f'<table table:name="Orders">{"".join(rows)}</table>')

    rest = cell("", 'table:number-columns-repeated="16000"')
    comment = f"<office:annotation><text:p>Use {CARD}</text:p></office:annotation>"
    sheet = book(
        row(cell("zip") + cell("pan") + rest),
        row(cell("7", 'table:number-columns-repeated="2"') + rest, 2),
        row(cell("01234", 'office:value="1234"') + cell("4E+15", f'value="{CARD}"', comment)),
        row(rest, 1_048_000),
    )
    assert places(sheet) == ["the comment on B4 in sheet Orders"]
    bomb = book(row(cell("x", 'table:number-columns-repeated="16000"'), 1_000_000))
    result = scanned(tmp_path, {"a.ods": sheet, "bomb.ods": bomb})
    assert result.rows("a.ods") == [["7", "7"], ["7", "7"], ["01234", CARD]]
    assert "COMPRESSION_RATIO" in result.extents["bomb.ods"].reason


def test_what_a_workbook_hides(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", f'="x" & " {CARD} "'])
    book.active["A1"].comment = openpyxl.comments.Comment(f"Use {CARD}", "Billing")
    hidden = book.create_sheet("old")
    hidden.sheet_state = "veryHidden"
    for value in ("pan", CARD):
        hidden.append([value])
    book.save(tmp_path / "a.xlsx")
    assert places((tmp_path / "a.xlsx").read_bytes()) == [
        *("a formula, a header or a footer", "the comment on A1 in sheet Sheet")
    ]
    assert read(tmp_path).rows("a.xlsx") == [[CARD]]

    old = xlwt.Workbook()
    sheet = old.add_sheet("people")
    sheet.write(0, 0, "ssn")
    sheet.write(1, 0, 78051120, xlwt.easyxf(num_format_str="000-00-0000"))
    comment = struct.pack("<HH10xH6xHHB", 0x1B6, 18, 16, 0x3C, 17, 0) + CARD.encode()
    records = old.get_biff_data() + comment
    assert places(records) == ["a comment or a text box"]
    assert scanned(tmp_path, {"a.xls": records}).rows("a.xls") == [["078-05-1120"]]


def test_one_long_string_in_every_cell_is_a_bomb(tmp_path):
    parts = {
        "xl/workbook.xml": '<sheet name="a" r:id="r0"/>',
        "xl/_rels/workbook.xml.rels": relationships(("worksheet", "1.xml")),
        "xl/sharedStrings.xml": f"<si><t>{'x' * 1_000_000}</t></si>",
        "xl/1.xml": "<row>" + '<c t="s"><v>0</v></c>' * 10_000 + "</row>",
    }
    result = scanned(tmp_path, {"a.xlsx": office("xl/workbook.xml", parts)})
    assert "COMPRESSION_RATIO" in result.extents["a.xlsx"].reason


def test_files_that_show_no_text_say_why_and_raise_no_warning(tmp_path):
    reasons = {
        "photo.csv": (PICTURE, "It is an image."),
        "call": (b"RIFF\x10\0\0\0WAVEfmt ", "It is a sound recording."),
        "clip": (b"\0\0\0\x18ftypmp42", "It is a film."),
        "a.csv.asc": (b"-----BEGIN PGP MESSAGE-----\n\nhQEMA", "It is encrypted."),
        "a.csv.gpg": (b"\x8c\x0d\x04\x09\x03\x02", "It is encrypted."),
        "a.age": (b"age-encryption.org/v1\n-> X25519", "It is encrypted."),
        "locked.xlsx": (compound({"EncryptedPackage": b""}), "It is encrypted."),
        "~$a.xlsx": (b"\x03Ada".ljust(55) + b"\x03\0A\0d\0a\0", None),
        "._a.csv": (b"\0\x05\x16\x07\0\x02\0\0Mac OS X", None),
        ".DS_Store": (b"\0\0\0\x01Bud1\0\0\x10\0", None),
    }
    result = scanned(tmp_path, {name: data for name, (data, _) in reasons.items()})
    assert {name: result.extents[name].reason for name in reasons} == {
        name: reason for name, (_, reason) in reasons.items()
    }
    assert not result.unread
