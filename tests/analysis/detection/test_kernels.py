"""Kernels choose and count rows, and must give what judging every row in Python gives."""

import random
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from bench.detection_columns import ORDINARY, SENSITIVE
from headwater_analysis.detection import Detector, examination
from headwater_analysis.detection.cues import CueSet
from headwater_graph.model.profiles import LabelPattern

KINDS = SENSITIVE + ORDINARY
OWN = [LabelPattern("BADGE", values=r"^E-\d{4}$"), LabelPattern("EMAIL", values=r"\w+ at \w+")]
FRAMES = [
    *("{}", " {} ", "id={}&x=1", "card {} exp 01/29", "gift card {}", "order no. {}", "tel: {}"),
    *('{{"a": {{"b": "{}"}}}}', '{{"dob": "{}"}}', "<r><cvv>{}</cvv></r>", "ssn {}", "v{}", "{}."),
    *("my visa was refused, so {}", "ftp://{}", "from {} port 22", "version {}", "password={}"),
    *("0.{}", "SMITH{}USD", "é{}", "x\\n{}", "q=%22{}%22", "{}\nbob at home", "E-{:.4}"),
]
MARKS = [*"0123456789 -.+@:/()x,_\0\n", "\u00a0", "%40", "é", "xxx", ".png"]

detector = Detector(b"key", OWN)


def judged_in_python(monkeypatch, name, values):
    with monkeypatch.context() as plain:
        plain.setattr(examination, "FEWEST_FOR_KERNELS", 10**9)
        plain.setattr(CueSet, "absent_from", lambda *_: frozenset())
        return detector.profile(name, values)


def in_batches(name, values, size):
    examiner = detector.column(name)
    for start in range(0, len(values), size):
        examiner.add(values[start : start + size])
    return examiner.profile()


def messy_column(seed):
    """Mostly one kind in one frame, so that it is settled. Then others, some with a slip."""
    chance = random.Random(seed)
    kind, frame = KINDS[seed % len(KINDS)], chance.choice(["{}", chance.choice(FRAMES)])
    usual = [value and frame.format(str(value)) for value in kind.values(620, seed)]
    others = [str(v) for other in chance.sample(KINDS, 4) for v in other.values(8, seed)]
    odd = []
    for text in filter(None, [*usual[-60:], *others][: chance.choice([0, 20, 100])]):
        at = chance.randrange(len(text))
        slipped = text[:at] + chance.choice(MARKS) + text[at + chance.randrange(2) :]
        odd.append(chance.choice([slipped, chance.choice(FRAMES).format(text)]))
    return chance.choice([kind.name, kind.name, "c"]), usual + odd


@pytest.mark.parametrize("part", range(4))
def test_kernels_miss_nothing_and_count_exactly(monkeypatch, part):
    for seed in range(part, len(KINDS), 4):
        name, values = messy_column(seed)
        assert in_batches(name, values, 400) == judged_in_python(monkeypatch, name, values), seed


@pytest.mark.parametrize(
    ("name", "value", "kind"),
    [
        ("pan", 4539148803436467, pa.int64()),
        ("pan", 4539148803436467.0, pa.float64()),
        ("pan", Decimal("4539148803436467.00"), pa.decimal128(20, 2)),
        ("c", "a@b.org", pa.dictionary(pa.int8(), pa.string())),
        ("c", "a@b.org", pa.string_view()),
        ("c", b"\xff a@b.org", pa.binary()),
        ("c", ["a@b.org"], pa.list_(pa.string())),
        ("c", {"to": "a@b.org"}, pa.struct({"to": pa.string()})),
        ("c", {"to": "a@b.org"}, pa.map_(pa.string(), pa.string())),
        ("dob", date(1980, 1, 2), pa.date32()),
        ("dob", datetime(1980, 1, 2), pa.timestamp("ns")),
    ],
)
def test_arrow_arrays_give_what_their_values_give(name, value, kind):
    values = [None, value, value] * 300
    wanted = detector.profile(name, values)
    assert [finding.matches for finding in wanted.findings] == [600]
    array = pa.array([None, *values], kind)[1:]
    assert in_batches(name, array, 10) == wanted
    assert in_batches(name, pa.chunked_array([array[:7], array[7:]]), 500) == wanted
