"""Given values are found in any spelling, and a part of something longer is not."""

from decimal import Decimal

import pyarrow as pa
import pytest

from headwater_analysis.detection.search.searcher import Searcher
from headwater_analysis.detection.search.values import recognise
from tests.support.values import card_numbers

CARD = "4539578763621486"
#: By value: the texts that hold it, those that may, and those that do not.
CASES = {
    "4539-5787-6362-1486": (
        [
            *(CARD, f"{CARD}.00", "4539 5787 6362 1486 123", "4539.5787.6362.1486"),
            *(
                "4.539578763621486E+15",
                "4,539,578,763,621,486",
                "4539\u00a05787\u00a06362\u00a01486",
            ),
            *(f'{{"pan":{CARD}}}', f"?cc%3D{CARD}%26x", f"card%20{CARD}", f"paid\\n{CARD}"),
            *("c=4539%205787%206362%201486", "c=4539+5787+6362+1486", "4539 5787\n6362 1486"),
            *("10:15 4539 5787 6362 1486 12/27", "4111 1111 1111 1111 4539 5787 6362 1486"),
            *(
                f"000017SMITH     {CARD}1227000001999  ",
                f"D000000170{CARD}12270000019",
                f"cc{CARD}",
            ),
            *(f"%B{CARD}^LEE/ANN^2712", "".join(chr(0xFF10 + int(each)) for each in CARD)),
        ],
        [
            *(f"9{CARD}", f"order {CARD}12 left", f"99{CARD}99", "4539-5787-6362-1486-0001"),
            *("4539 5787 6362 1486 0001", "4539578763621480", f"{CARD}.25"),
        ],
        [
            f"0.{CARD}",
            f"ab12{CARD}cd34ef567890",
            "4539578763621487",
            "4.53958E+15",
            CARD[:8],
            CARD[8:],
        ],
    ),
    "4100000000000001": (["4.100000000000001e15"], ["4.1e15"], ["4.1e16", "14.1e15"]),
    "Ann.Lee+x@Example.com": (
        [
            *("ann.lee+x@example.com", "To: <ANN.LEE+X@EXAMPLE.COM>.", "N'ann.lee+x@example.com'"),
            *("?to%3Dann.lee%2Bx%40example.com", "ann.lee%252Bx%2540example.com"),
            *("ann.lee+x\\u0040example.com", "%61nn%2Elee%2Bx%40example%2Ecom"),
            *("ann.lee+x&#64;example.com", "ann.lee+x@example.com.csv"),
        ],
        ["000017ann.lee+x@example.com   "],
        [
            *("joann.lee+x@example.com", "jo.ann.lee+x@example.com", "ann.lee+x@example.com.au"),
            *("ann.lee+x@example.community", "annxlee+x@example.com", "JOANN.LEE+X@EXAMPLE.COM"),
        ],
    ),
    "+44 20 7946 0958": (
        ["+442079460958", "(020) 7946-0958", "0044 (0)20 7946 0958", "tel:%2B442079460958"],
        [],
        ["+33 20 7946 0958", "12079460958", "20794609581"],
    ),
    "(415) 555-2671": (["4155552671", "+1 415.555.2671", "1-415-555-2671"], [], ["94155552671"]),
    "036-90-4399": (
        ["036904399", "ssn 036 90 4399."],
        ["36904399"],
        ["1036904399", "03.6904399", "036-90-4399-1"],
    ),
    "de89 3704 0044 0532 0130 00": (
        ["DE89370400440532013000", "iban=de89-3704-0044-0532-0130-00"],
        ["DE893704004405320130001"],
        ["DE89370400440532013001"],
    ),
    "Zoë (a.*b)": (
        ["by Zoë (a.*b).", "Zo%C3%AB+%28a.%2Ab%29", "Zo\\u00eb (a.*b)"],
        ["ZOË (A.*B)"],
        ["Zoë (axxb)"],
    ),
    "10.0.0.1": (["from 10.0.0.1:22"], [], ["10.0.0.12", "110.0.0.1", "10001"]),
}


def searcher_of(*values):
    return Searcher({at: recognise(value) for at, value in enumerate(values, 1)})


@pytest.mark.parametrize("value", CASES)
def test_each_spelling_is_judged_alike_in_a_column_and_in_text(value):
    found, possible, others = CASES[value]
    expected = dict.fromkeys(found, "FOUND") | dict.fromkeys(possible, "POSSIBLE")
    texts, searcher = [*others, *found, *possible], searcher_of(value)
    in_column = {}
    for row, verdicts in searcher.in_values(texts):
        in_column[texts[row]] = min(verdicts[1].name, in_column.get(texts[row], "Z"))
    assert in_column == expected
    assert {t: v[1].name for t in texts if (v := searcher.in_name(f"a\n{t}\nb"))} == expected


@pytest.mark.parametrize(
    "values",
    [
        [None, 1, int(CARD)],
        [0.5, None, float(CARD)],
        [b"", None, CARD.encode("utf-16-le")],
        [None, Decimal(1), Decimal(f"{CARD}.00")],
        [{"a": ["x"]}, None, {"a": [CARD]}],
        ["", "4539", "x" * 50_000 + f" {CARD}"],
    ],
)
def test_a_card_is_found_in_a_column_of_any_type(values):
    searcher = searcher_of(CARD)
    for batch in (values, pa.array([values[2], *values]).slice(1), pa.chunked_array([values])):
        assert [row for row, _ in searcher.in_values(batch)] == [2]


def test_hundreds_of_values_are_told_apart_and_rows_are_counted_once():
    cards = card_numbers(300)
    searcher = searcher_of(*cards)
    column, text = searcher.column("note"), searcher.text()
    for batch in (["none", f"{cards[7]} or {cards[299]}"], ["none", cards[7]]):
        column.add(batch)
        text.add("\n".join(batch) + "\n")
    for examiner, word in ((column, "row"), (text, "line")):
        [match] = examiner.profile().findings
        assert (match.matches, match.positions) == (2, (8, 300))
        assert match.places == (f"{word} 2", f"{word} 4")


def test_a_value_is_known_by_its_kind_and_shown_masked():
    typed = (f'"{CARD}",', "4.539578763621486e15", "ann@example.com", "536-90-4399", "536904399")
    assert [(each.label, each.masked) for each in map(recognise, (*typed, "Ann Lee"))] == [
        ("CARD_NUMBER", "************1486"),
        ("CARD_NUMBER", "************1486"),
        ("EMAIL", "***@*******.***"),
        ("US_SSN", "***-**-****"),
        (None, "*********"),
        (None, "***"),
    ]
