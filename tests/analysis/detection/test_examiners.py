"""Whole columns and texts: chance at their size, places, paths and keys."""

import json
import tracemalloc
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from bench.detection_accuracy import Case, labels_of
from bench.detection_values import in_fours
from headwater_analysis.detection import Detector, examiners
from tests.support.values import card_numbers

CARD = "4539148803436467"
NUMBERS = {
    "orders": lambda chance, rows: chance.integers(4 * 10**15, 5 * 10**15, rows),
    "counter": lambda chance, rows: 4 * 10**15 + np.arange(rows),
    "times": lambda chance, rows: 1_790_000_000_000_000 + chance.integers(10**13, size=rows),
    "ids": lambda chance, rows: chance.integers(2**63, size=rows),
}

detector = Detector(b"key")


def numbers(kind, rows):
    return NUMBERS[kind](np.random.default_rng(0), rows)


def found(profile, what="matches"):
    return {finding.label: getattr(finding, what) for finding in profile.findings}


def of_text(text, block=2**20):
    examiner = detector.text()
    for start in range(0, len(text), block):
        examiner.add(text[start : start + block])
    return examiner.profile()


@pytest.mark.parametrize("kind", NUMBERS)
def test_a_million_numbers_get_no_label(kind):
    examiner, values = detector.column("c"), pa.array(numbers(kind, 10**6))
    for start, stop in ((0, 3), (3, 150), (150, 5000), (5000, 10**6)):
        examiner.add(values[start:stop])
    profile = examiner.profile()
    assert (profile.rows, profile.findings, profile.doubts) == (10**6, (), None)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("{times} INFO order={orders} ref {ids}", "{times} INFO retrying {card}"),
        ("{times} card declined, ref {orders}", "{times} card={card}"),
        ("{times}", "{card}"),
        ("{counter}", "{card}"),
        ("{orders}", "{fours}"),
        ("{counter} LEE     {times}                   ", "{counter} KOWAL   {times} {card}  "),
        ("{counter} NAKAMURA                USD", "{counter} NAKAMURA{card}USD"),
    ],
)
def test_one_card_among_30000_rows_of_other_numbers(usual, odd):
    columns = [numbers(kind, 30_000).tolist() for kind in NUMBERS]
    rows = [dict(zip(NUMBERS, row, strict=True)) for row in zip(*columns, strict=True)]
    lines = [usual.format_map(row) for row in rows]
    assert not of_text("\n".join(lines)).findings
    lines[20_000] = odd.format(**rows[20_000], card=CARD, fours=in_fours(CARD))
    assert found(detector.profile("c", lines), "places") == {"CARD_NUMBER": ("row 20001",)}


def test_a_column_of_cards_is_counted_exactly():
    cards = card_numbers(300) * 20
    for values in (cards, list(map(in_fours, cards)), [f"pan={card} ok" for card in cards]):
        assert found(detector.profile("c", [*values, CARD[:-1] + "0"])) == {"CARD_NUMBER": 6000}


def test_blocks_may_end_anywhere():
    text = f"a\r\nsee {in_fours(CARD)} now\n\n-----BEGIN PRIVATE KEY-----\nMIIEvQIBAD\né a@b.org"
    wanted = {"CARD_NUMBER": ("line 2",), "SECRET": ("line 4",), "EMAIL": ("line 6",)}
    assert found(of_text(text), "places") == wanted
    assert of_text(text.encode(), block=1) == of_text(text)
    long = of_text(f"a@b.org {'lorem, ' * 149_700}{in_fours(CARD)} {'ipsum ' * 9000}a@b.org", 2**15)
    assert (long.rows, found(long)) == (1, {"CARD_NUMBER": 1, "EMAIL": 1})


def test_memory_does_not_grow_with_a_documents_keys_or_values(monkeypatch):
    monkeypatch.setattr(examiners, "_MOST_FIELDS", 8)
    examiner, chance, held = detector.text(), Random(0), []
    examiner.add("warm up\n")
    tracemalloc.start()
    for _ in range(3):
        keys = ("".join(chance.choices("abcdefgh", k=12)) for _ in range(40))
        examiner.add_fields({("a", key): ["x " * 2500] * 3 for key in keys})
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # The values of one round are 600,000 bytes.
    assert held[-1] - held[-2] < 100_000


def test_paths_name_where_a_value_lies_and_never_hold_one():
    order = {
        "type": "sale",
        "card": {"number": CARD, "cvv": "123"},
        "customer": {"name": "Ada Lee"},
    }
    wanted = {
        "CARD_NUMBER": ("card.number",),
        "CARD_SECURITY_CODE": ("card.cvv",),
        "PERSON_NAME": ("customer.name",),
    }
    for values in ([order], [json.dumps(order)] * 600, pa.array([order])):
        assert found(detector.profile("payload", values), "paths") == wanted
    xml = f'<pay><to mail="a@b.org"/><pan>{CARD}</pan><dob>1980-01-02</dob></pay>'
    assert found(detector.profile("c", [xml]), "paths") == {
        "CARD_NUMBER": ("pay.pan",),
        "EMAIL": ("pay.to.@mail",),
        "BIRTH_DATE": ("pay.dob",),
    }
    keyed = {"by": {"a@b.org": [{"Ada Lee": CARD}]}}
    assert found(detector.profile("c", [keyed]), "paths") == {
        "CARD_NUMBER": ("by.*.*",),
        "EMAIL": ("by.*",),
    }
    assert found(detector.profile("c", [keyed, f"card {CARD}"]), "paths")["CARD_NUMBER"] is None
    document = detector.text()
    document.add_fields({("by", "a@b.org", "card", "number"): [CARD], ("dateOfBirth",): ["1980"]})
    document.add("c@d.org", place=f"sheet {CARD}")
    assert found(document.profile(), "paths") == {
        "CARD_NUMBER": ("by.*.card.number",),
        "BIRTH_DATE": ("dateOfBirth",),
        "EMAIL": None,
    }
    assert CARD not in repr(document.profile())


def test_code_that_handles_a_password_holds_none():
    code = "password = self.password\nf(password=password)\napi_key = getenv(name)\n"
    assert found(of_text(f"{code}password = hunter2!"), "places") == {"SECRET": ("line 4",)}


def test_the_shared_cases(shared_dir):
    for line in (shared_dir / "data/detection_cases/cases.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert labels_of(Case("", case["column"], case["values"], None)) == set(case["labels"])
