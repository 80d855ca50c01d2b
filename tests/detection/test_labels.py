"""Which columns get which labels."""

from math import comb

import pytest

from bench.detection_accuracy import Case, labels_of, pagila
from bench.detection_columns import ORDINARY, SENSITIVE
from bench.detection_values import Values, in_fours
from detection import BUILT_IN_LABELS, Detector, holds_sensitive_value
from detection.chance import chance_of_at_least
from graph_schema.vocabulary import Evidence

CARD = "4539148803436467"
#: Neither their names nor their values' form tell what they hold.
KNOWN_MISSES = {"national_no", "c4", "token", "signed_by", "location"}

detector = Detector(b"key")


def labels(name, values, table=""):
    return labels_of(Case(table, name, values, None))


@pytest.mark.parametrize(
    "kind",
    [kind for kind in SENSITIVE + ORDINARY if kind.name not in KNOWN_MISSES],
    ids=lambda kind: f"{kind.label}-{kind.name}",
)
def test_each_kind_of_column(kind):
    assert labels(kind.name, kind.values(200, seed=0)) == {kind.label} - {None}


def test_pagilas_emails_are_found_and_nothing_is_mislabelled(shared_dir):
    cases = list(pagila(shared_dir / "data/pagila/pagila-data.sql"))
    found = {(case.table, case.column, label) for case in cases for label in labels_of(case)}
    assert {("customer", "email", "EMAIL"), ("staff", "email", "EMAIL")} <= found
    assert found == {(case.table, case.column, case.label) for case in cases if case.label}


@pytest.mark.parametrize("rows", [5, 10, 30])
@pytest.mark.parametrize(
    ("name", "form"), [("order_no", "{}"), ("c", "{}"), ("c", "Order {}"), ("c", "ORD-{}")]
)
def test_small_tables_of_order_numbers_get_no_label(rows, name, form):
    source = Values(rows)
    tables = [[form.format(source.digits(16, "4")) for _ in range(rows)] for _ in range(50)]
    assert not any(labels(name, table) for table in tables)


def test_other_long_numbers_get_no_label():
    source = Values(0)
    assert not labels("c", [4_000_000_000_000_000 + n for n in range(1000)])
    assert not labels("order_no", [source.checked(16, f"4000000000{n:05}") for n in range(100)])
    assert not labels("c", [source.checked(16, "") for _ in range(300)])
    assert not labels("c", [CARD] * 500 + [source.digits(16, "4") for _ in range(20)])
    hashes = [[source.getrandbits(source.randint(50, 63)) for _ in range(60)] for _ in range(50)]
    assert not any(labels("c", each) for each in hashes)


@pytest.mark.parametrize(
    "text",
    [
        CARD,
        f"it is {CARD}.",
        f"{in_fours(CARD)} 123",
        f"{in_fours(CARD)} 1227",
        f"on 3 May 2024 {in_fours(CARD)}",
        f"order 1182, {in_fours(CARD, '-')}",
        in_fours(CARD, "\u00a0"),
        in_fours(CARD, "."),
        f"Visa-{CARD}",
        f"cc{CARD}exp1227",
        f"カード番号{CARD}です",
        f"https://example.org/pay?n={CARD}&x=1",
        f"{CARD}.0",
    ],
)
def test_one_card_among_many_notes_is_found(text):
    [finding] = detector.profile("ref", ["nothing to add"] * 300 + [text, None]).findings
    assert (finding.label, finding.evidence, finding.matches) == ("CARD_NUMBER", Evidence.VALUES, 1)
    assert detector.matches("CARD_NUMBER", text)
    assert holds_sensitive_value(text)


def test_two_cards_outweigh_an_identifiers_name():
    assert labels("member_ref", [CARD, "5555555555554444"] * 20) == {"CARD_NUMBER"}
    assert not labels("member_ref", [CARD, "5555555555554445"] * 20)


def test_cards_among_other_numbers_are_counted_apart():
    source = Values(0)
    others = [f"ref {source.digits(16, '4')}" for _ in range(300)]
    [finding] = detector.profile("c", [*others, f"she gave {CARD}"]).findings
    assert finding.matches == 1
    orders = [source.digits(16, "4000") for _ in range(300)]
    assert labels("order_no", orders + [source.card() for _ in range(8)]) == {"CARD_NUMBER"}


@pytest.mark.parametrize("text", [f"0.{CARD}", f"a{CARD}f", f"{CARD}0000", f"Order {CARD}", "pan"])
def test_digits_that_are_part_of_something_else_do_not_match(text):
    assert not detector.matches("CARD_NUMBER", text)
    assert not holds_sensitive_value(text)


@pytest.mark.parametrize("values", [None, [], [None, " "]])
def test_without_values_only_an_unmistakable_name_counts(values):
    wanted = {
        "creditCardNumber": "CARD_NUMBER",
        "billing_email": "EMAIL",
        "SSN": "US_SSN",
        "phone2": "PHONE",
        "password": "SECRET",
        "Prénom": "PERSON_NAME",
        "address2": "ADDRESS",
        "DOB": "BIRTH_DATE",
    }
    for name, label in wanted.items():
        [finding] = detector.profile(name, values).findings
        assert (finding.label, finding.evidence, finding.example) == (label, Evidence.NAME, None)
    for name in ("card", "card_hash", "card_last4", "masked_card_no", "gift_card_number", "name"):
        assert not labels(name, values)
    for name in ("email_opt_in", "has_email", "address_id", "mac_address", "last4_ssn", "mobile"):
        assert not labels(name, values)


def test_the_table_and_the_type_say_what_a_name_means():
    assert labels("name", ["Ada Okafor"], "customers.csv") == {"PERSON_NAME"}
    assert not labels("name", ["Ada Okafor"], "customer_category")
    assert not labels("name", ["Acme Ltd"], "customers")
    assert not detector.profile("email", None, data_type="boolean").findings
    assert not detector.profile("address", None, data_type="integer").findings


def test_a_count_uses_the_columns_name():
    assert detector.matches("US_SSN", 123456780, "ssn")
    assert not detector.matches("US_SSN", 123456780, "routing")
    assert not any(detector.matches(label, None, "password") for label in BUILT_IN_LABELS)


@pytest.mark.parametrize(("valid", "numbers"), [(3, 3), (4, 20), (140, 1000)])
def test_the_binomial_tail_is_exact(valid, numbers):
    ways = sum(comb(numbers, n) * 9 ** (numbers - n) for n in range(valid, numbers + 1))
    assert chance_of_at_least(valid, numbers, 0.1) == pytest.approx(ways / 10**numbers)
