import gzip
import io
from itertools import chain
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headwater_connectors.kit.formats import separated_rows
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.pieces import Rows, values_in
from headwater_connectors.kit.formats.readers import read_file
from headwater_connectors.kit.formats.settings import FileLimits
from tests.connectors.storage.reading import CARD, OTHER_CARD, read

PLAIN = f"id,holder,card\n007,Zoë Ngata,{CARD}\n008,René Roy,5555 5555 5555 4444\n"
ROWS = [["007", "Zoë Ngata", CARD], ["008", "René Roy", "5555 5555 5555 4444"]]


@pytest.fixture
def table(tmp_path):
    def columns_and_rows(content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        result = read(tmp_path / name)
        return result.columns(name), result.rows(name)

    return columns_and_rows


SPELLINGS = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "tildes": PLAIN.replace(",", "~"),
    "carets": PLAIN.replace(",", "^"),
    "colons": PLAIN.replace(",", ":"),
    "single quotes": "".join("'" + line.replace(",", "','") + "'\n" for line in PLAIN.splitlines()),
    "spaced": PLAIN.replace(",", ", "),
    "stated separator": "sep=^\n" + PLAIN.replace(",", "^"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "utf-8 mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16 unmarked": PLAIN.encode("utf-16-be"),
    "windows": PLAIN.encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode()),
    "empty rows": "\n" + PLAIN.replace("\n", "\n,,\n\n"),
    "empty columns": "".join(f",{line},\n" for line in PLAIN.splitlines()),
    "title": "Cards, all branches\n\n" + PLAIN,
    "padded title": "Cards,,\n" + PLAIN,
    "preamble": "Exported,2026-01-31\nBy,Finance\n\n" + PLAIN,
    "grouped header": "Person,,Payment\n" + PLAIN,
    "totals": PLAIN + "Total,,2\n",
    "units": PLAIN.replace("card\n", "card\n,,$\n"),
    "fenced": f"```csv\n{PLAIN}```\n",
    "repeated header": PLAIN.replace("008", "id,holder,card\n008"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_alike(table, spelling):
    assert table(SPELLINGS[spelling]) == (["id", "holder", "card"], ROWS)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("имя,город\nИван Петров,Москва\nМария Иванова,Казань\n", "cp1251"),  # noqa: RUF001
        ("名前,住所\n山田たろう,東京都新宿区\n鈴木はなこ,大阪府大阪市\n", "cp932"),
    ],
)
def test_other_scripts(table, text, encoding):
    assert table(text.encode(encoding))[0] == text.split("\n")[0].split(",")


@pytest.mark.parametrize(
    "text",
    [
        f"{CARD}\n{OTHER_CARD}\n",
        f"Ada,{CARD}\n",
        f"Ada,paid with {CARD}\nAlan,no note\nGrace,late\n",
        f"Ada,order {CARD}\nAlan,no note\nGrace,late\n",
        f"Ada,x{CARD}\nAlan,none yet\nGrace,late\n",
        "10:30:00\n11:45:00\n",
        "1,Ada\n2,Alan\n",
        "paid\nopen\npaid\n",
        "1;1,5;2,5\n2;3,5;4,5\n",
        "Ada Lovelace,London\nAlan Turing,Wilmslow\n",
        "ada@example.com,gold\nalan@example.com,silver\n",
        "ORD-1,open\nORD-2,paid\n",
        f"1,,\n2,Alan,{CARD}\n3,Grace,{OTHER_CARD}\n",
    ],
)
def test_a_first_row_of_data_is_no_header(table, text):
    columns, rows = table(text)
    separator = ";" if ";" in text else ","
    assert rows == [[cell or None for cell in line.split(separator)] for line in text.splitlines()]
    assert columns == [f"column{n + 1}" for n in range(len(rows[0]))]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Fruit,Colour\nApple,Red\nLime,Green\n", ["Fruit", "Colour"]),
        ("Full Name,Home Town\nAda Lovelace,New York\n", ["Full Name", "Home Town"]),
        ("region,2025,2026\nnorth,5,7\nsouth,6,8\n", ["region", "2025", "2026"]),
        ("id,id,,id_1\n1,2,3,4\n", ["id", "id_2", "column3", "id_1"]),
        (",score\n0,5\n1,7\n", ["column1", "score"]),
        (f"id,{CARD},name\n1,2,Ada\n", ["id", "column2", "name"]),
        ("id,name\n", ["id", "name"]),
        ("id,at_20260101120000\n1,2\n", ["id", "at_20260101120000"]),
        (f"id pan\n1 {CARD}\n2 {OTHER_CARD}\n", ["id", "pan"]),
        ("created at\n2026-01-01 10:00\n2026-01-02 11:00\n", ["created at"]),
        ("full name\nAda Lovelace\nAlan Turing\n", ["full name"]),
        (f"Card report\n\npan\n{CARD}\n{OTHER_CARD}\n", ["pan"]),
        ("# made by a tool\nid\n1\n", ["id"]),
        ("memo\nlate\n\ngift card\nearly\n", ["memo"]),
        ("tags\nred|green\nblue|red\ngreen|blue\n", ["tags"]),
    ],
)
def test_headers(table, text, columns):
    assert table(text)[0] == columns


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ('1,"two\nlines, ""quoted"""\n', [["1", 'two\nlines, "quoted"']]),
        ('1,"say \\"hi\\", then go"\n', [["1", 'say "hi", then go']]),
        ('1,"never closed\n2,b\n3,"c"\n', [["1", "never closed"], ["2", "b"], ["3", "c"]]),
        ("1\n2,b\n3,c,d\n", [["1", None, None], ["2", "b", None], ["3", "c", "d"]]),
        ("1,\\N\n", [["1", None]]),
    ],
)
def test_quotes_and_ragged_rows(table, body, rows):
    assert table("id,note\n" + body)[1] == rows


def test_a_text_file_that_lists_cards_is_one_column(table):
    assert table(f"{CARD}\n{OTHER_CARD}\n", "t.txt") == (["column1"], [[CARD], [OTHER_CARD]])


def test_a_card_in_a_title_labels_the_file(tmp_path):
    (tmp_path / "t.csv").write_text(f"Statement for {CARD}\n\nday,amount\n1,5\n2,6\n")
    result = read(tmp_path)
    assert set(result.findings) == {("t.csv", "", "CARD_NUMBER")}
    assert CARD not in repr(result.records)


ODD_LINES = [
    '7,"two\nlines",x',
    '8,"never closed,x',
    '9,5" disk,x',
    '10, "a, b",x',
    "11,short",
    "12,a,b,long",
    "id,note,more",
    ",,",
    "",
    "13, padded ,\\N",
    '14,"say ""hi""",x',
    "\ufeff15,joined,x",
    "Total,3,",
]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.one_of(st.integers(1, 30), st.sampled_from(ODD_LINES)), max_size=12))
def test_arrow_and_python_split_blocks_alike(parts):
    runs = (["5,plain,x"] * part if isinstance(part, int) else [part] for part in [100, *parts])
    data = "\n".join(["id,note,more", *chain.from_iterable(runs)]).encode()

    def rows(block_size, least_for_arrow):
        with patch.multiple(
            separated_rows, BATCH_BYTES=block_size, _LEAST_FOR_ARROW=least_for_arrow
        ):
            content = Content(lambda: io.BytesIO(data), len(data), FileLimits(), "t.csv")
            batches = [piece for _, piece in read_file(content) if isinstance(piece, Rows)]
        columns = (map(values_in, batch.columns.values()) for batch in batches)
        return ["|".join(row).rstrip("|") for each in columns for row in zip(*each, strict=True)]

    assert rows(64, 1) == rows(10**6, 10**6)


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_the_header_that_r_writes_is_one_cell_short(table, separator):
    text = f'"ref","contact"\n"1",{CARD},"a@shop.net"\n"2",{CARD},"b@shop.net"\n'
    columns, rows = table(text.replace(",", separator))
    assert (columns, rows[0]) == (["column1", "ref", "contact"], ["1", CARD, "a@shop.net"])


def test_rows_that_only_end_in_more_keep_their_headings(table):
    assert table("id,name\n1,Ann,x\n2,Bo,y\n")[0] == ["id", "name", "column3"]
    assert table("code,name\nA1,Ann,\nB2,Bo,\n")[0] == ["code", "name"]


@pytest.mark.parametrize(
    "rows",
    [
        "alice,hunter2\nbob,swordfish\ncarol,letmein",
        "admin,Summer2024!\nbob,swordfish",
        "user,password123\nbob,dragon",
        "j.smith,Tr0ub4dor&3\nbob,123456\ncarol,654321",
        "alice,sunshine\nbob,dragon\ncarol,letmein",
        "alice,Dragonfly\nbob,kitten77\ncarol,swordfish\ndave,Tr0ub4dor&3",
        "alice,Summer2024!",
    ],
)
def test_the_first_of_some_logins_is_no_header(table, rows):
    assert table(rows) == (["column1", "column2"], [row.split(",") for row in rows.split("\n")])


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("user,password", "alice,hunter2\nbob,swordfish"),
        ("login,password2", "alice,swordfish"),
        ("address1,address2", "Ashgrove,Leeds\nElmwood,York"),
        ("Vorname,Stadt", "Ada,London\nGrace,Arlington"),
        ("pet,noise", "Rex,Woof\nTom,Miaow"),
        ("pet,noise", "dog,woof\ncat,miaow\ndog,growl\ncat,purr"),
        ("a,b", "x,y"),
        ("Sender,Recipient", "Alice,Bob\nCarol,Dave\nErin,Frank"),
        ("english,french", "cat,chat\ndog,chien\nbird,oiseau"),
        ("TICKER,EXCHANGE", "AAPL,NASDAQ\nIBM,NYSE"),
        ("Diagnosis", "Asthma\nDiabetes\nGout"),
        ("FY2024,FY2025", "growing,falling\nfalling,steady"),
        ("iso3166,nation", "NZ,Zealand\nFR,France"),
        ("driver,plate", "smith,ab12cde\njones,xy70zzz\nbrown,kl09mno"),
        ("gene,log2FC", "tp53,1.5\nbrca1,0.2"),
    ],
)
def test_a_header_above_plain_words_is_still_one(table, header, rows):
    assert table(f"{header}\n{rows}")[0] == header.split(",")
