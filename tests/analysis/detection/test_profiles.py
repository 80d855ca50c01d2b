"""What a profile holds besides its labels, and what it must never hold."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.detection_columns import SENSITIVE
from bench.detection_values import Values, in_fours
from headwater_analysis.detection import Detector, check_pattern
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.profiles import Finding, LabelPattern
from headwater_graph.model.vocabulary import Evidence

detector = Detector(b"key")


def fingerprint(values, by=detector):
    return by.profile("c", values).fingerprint


def test_rows_are_counted():
    profile = detector.profile("c", ["a@b.org c@d.org", "x", "x", None, " ", float("nan")])
    assert (profile.rows, profile.filled, profile.distinct) == (6, 3, 2)
    assert profile.findings == (
        Finding("EMAIL", Evidence.VALUES, 1, "***@***.org", places=("row 1",)),
    )
    assert detector.profile("c", None).rows is None


def test_examples_show_at_most_four_characters():
    findings = [f for k in SENSITIVE for f in detector.profile(k.name, k.values(20, 0)).findings]
    assert max(sum(map(str.isalnum, finding.example or "")) for finding in findings) == 4


def test_no_value_is_cut():
    assert detector.count("EMAIL", "c", ["x " * 50_000 + "a@b.org"]).matches == 1


SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.decimals(),
    st.binary(),
    st.datetimes(),
    st.uuids(),
    st.text(st.characters()),
    st.text("0123456789 -.+():@a²٣\0\ud800"),
)


@given(
    st.sampled_from(["", "phone", "ssn", "card_no", "password", "address", "ip"]),
    st.lists(SCALARS | st.lists(SCALARS) | st.dictionaries(st.text() | st.dates(), SCALARS)),
)
def test_any_value_can_be_profiled(name, values):
    patterned = Detector(b"k" * 100, [LabelPattern("OWN", r"\d")])
    profile = patterned.profile(name, values)
    assert profile == patterned.profile(name, values)
    assert all(finding.matches <= profile.filled <= len(values) for finding in profile.findings)


def test_copies_have_one_fingerprint_however_they_are_written():
    source = Values(0)
    cards = [source.checked(16, "4") for _ in range(100)]
    emails = [source.email() for _ in range(10)]
    wanted = fingerprint(cards)
    assert (len(wanted), list(wanted)) == (64, sorted(wanted))
    assert wanted[-1] < 2**62
    for written in (int, float, Decimal, in_fours, str.encode, lambda card: in_fours(card, ".")):
        assert fingerprint([written(card) for card in reversed(cards)]) == wanted
    assert fingerprint(emails) == fingerprint([f" {email.upper()}" for email in emails]) != ()
    assert not set(wanted) & set(fingerprint(cards, Detector(b"another key")))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: n,
        lambda n: 10**12 + 3 * n,
        lambda n: n % 2 == 0,
        lambda n: date(2020, 1, 1) + timedelta(n),
        lambda n: f"{date(2020, 1, 1) + timedelta(n)}T10:00:00Z",
        lambda n: 1_600_000_000 + n * 86_400,
        lambda n: Decimal(n * 7_654_321) / 100 + Decimal("0.001"),
        lambda n: f"${n * 1234:,}.50",
        lambda n: f"AB{n}",
        lambda n: f"a long status, number {n % 5}",
    ],
)
def test_what_overlaps_by_nature_has_no_fingerprint(make):
    assert fingerprint([make(n) for n in range(300)]) == ()


def test_a_users_patterns():
    own = Detector(
        b"key",
        [
            LabelPattern("BADGE", values=r"^E-\d{4}$"),
            LabelPattern("PAY", column_name="salary"),
            LabelPattern("WARD", values=r"\d", column_name="^ward$"),
        ],
    )
    assert own.profile("c", ["E-1234", "xE-1234"]).findings == (
        Finding("BADGE", Evidence.VALUES, 1, "*-****", ("*",), ("row 1",)),
    )
    assert own.profile("Net_SALARY", None).findings == (Finding("PAY", Evidence.NAME),)
    assert [own.count("WARD", name, ["7"]).matches for name in ("Ward", "reward")] == [1, 0]


def test_an_expression_that_would_backtrack_for_ever_ends():
    own = Detector(b"key", [LabelPattern("OWN", values="^(a+)+$")])
    assert not own.count("OWN", "c", ["a" * 5000 + "!"]).matches


@pytest.mark.parametrize(
    "values", [None, "(", r"(a)\1", "(?=a)", ".*", "a" * 2000, "(a{999}){999}"]
)
def test_a_bad_expression_is_refused(values):
    with pytest.raises(InvalidInput, match="expression"):
        check_pattern(LabelPattern("OWN", values))
