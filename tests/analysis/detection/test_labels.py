"""Which columns get which labels."""

import re
from math import comb

import pytest
from stdnum import luhn

from bench.detection_accuracy import Case, labels_of, pagila
from bench.detection_columns import ORDINARY, SENSITIVE
from bench.detection_values import Values, in_fours
from headwater_analysis.detection import BUILT_IN_LABELS, Detector, holds_sensitive_value
from headwater_analysis.detection.chance import chance_of_at_least
from headwater_graph.model.vocabulary import Evidence
from tests.support.values import card_numbers, order_numbers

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
    assert detector.count("CARD_NUMBER", "", [text]).matches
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
    assert not detector.count("CARD_NUMBER", "", [text]).matches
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
    assert detector.count("US_SSN", "ssn", [123456780]).matches
    assert not detector.count("US_SSN", "routing", [123456780]).matches
    assert not any(detector.count(label, "password", [None]).matches for label in BUILT_IN_LABELS)


def excel_forms(card):
    rounded = int(card[:15] + "0")
    return {
        "final zero": str(rounded),
        "a float": float(rounded),
        "separators": f"{int(card):,}",
        "both": f"{rounded:,}.00",
        "German": f"{int(card):,}".replace(",", "."),
        "scientific": f"{rounded:.5E}",
        "with a comma": f"{rounded:.2E}".replace(".", ","),
        "every digit": f"{card[0]}.{card[1:]}e+15",
    }


@pytest.mark.parametrize("form", excel_forms(CARD))
def test_cards_that_went_through_a_spreadsheet(form):
    cards = [excel_forms(card)[form] for card in card_numbers(40)]
    for name in ("card_number", "PAN", "Credit Card"):
        [finding] = detector.profile(name, cards).findings
        assert (finding.label, finding.matches) == ("CARD_NUMBER", 40)
    unnamed = detector.profile("c3", cards)
    assert bool(unnamed.findings) == (form in ("separators", "German", "every digit"))
    assert bool(unnamed.findings) != bool(unnamed.doubts)
    orders = [excel_forms(order)[form] for order in order_numbers(400)]
    for name in ("order_no", "gift_card_number", "card_id"):
        profile = detector.profile(name, orders)
        assert (profile.findings, profile.doubts) == ((), None)


@pytest.mark.parametrize(
    "write",
    [
        "{}.00".format,
        "{},00 €".format,
        "${:,}.00".format,
        "{:.0E}".format,
        lambda number: f"{number:,}".replace(",", "\u2019"),
        lambda number: re.sub(r"(?<=\d)(?=(\d\d)*\d{3}$)", ",", str(number)),
    ],
)
def test_cards_in_any_number_format_of_a_spreadsheet(write):
    cards = [write(int(card[:15] + "0")) for card in card_numbers(40)]
    assert labels("card_number", cards) == {"CARD_NUMBER"}
    assert not labels("revenue", cards)


def test_twelve_digits_are_a_card_only_beside_the_word():
    maestro = "67596498264" + luhn.calc_check_digit("67596498264")
    for text in (f"my card {maestro}", f"Maestro card no. {in_fours(maestro)} exp 01/29"):
        assert labels("note", ["fine"] * 50 + [text]) == {"CARD_NUMBER"}
    assert labels("note", [f"paid with {maestro} (debit card)"]) == {"CARD_NUMBER"}
    assert labels("card_number", [maestro]) == {"CARD_NUMBER"}
    assert not labels("note", [f"parcel {maestro}", maestro])
    assert not labels("card_id", [maestro])


def test_a_card_that_is_called_something_else_is_found_or_doubted():
    other, filler = "5555555555554444", ["thanks"] * 50
    for name, values in (
        ("ref", [CARD]),
        ("Customer Reference", [CARD, None]),
        ("note", [*filler, f"for order {in_fours(CARD)}"]),
        ("note", [*filler, f"order {CARD}", f"invoice {other}"]),
        ("note", [*filler, "order 1182 is late", f"order {CARD}"]),
        ("reference", [*(9 * 10**15 + n for n in range(300)), CARD]),
        ("note", [*(f"txn_id={2026 * 10**12 + n}" for n in range(300)), f"txn_id={CARD}"]),
    ):
        assert labels(name, values) == {"CARD_NUMBER"}, values[-1]
    [both] = detector.profile("note", [f"card {other}", f"order {CARD}"]).findings
    assert both.matches == 2
    for name, values in (("note", [*filler, f"order {CARD}"]), ("order_no", [CARD])):
        profile = detector.profile(name, values)
        assert (profile.findings, [doubt.matches for doubt in profile.doubts]) == ((), [1])


@pytest.mark.parametrize(
    ("values", "layouts"),
    [
        ([CARD, int(CARD), None, "n/a", "****1234"], ("################",)),
        ([CARD, in_fours(CARD)], ("#### #### #### ####", "################")),
        ([f" {CARD} "], (" ################", " ################ ")),
        ([float(CARD)], ("*",)),
        ([CARD, "will call back"], None),
        ([CARD, f"{CARD}, {CARD}"], None),
    ],
)
def test_a_finding_says_how_its_values_are_written(values, layouts):
    assert detector.profile("pan", values).findings[0].layouts == layouts


@pytest.mark.parametrize(("valid", "numbers"), [(3, 3), (4, 20), (140, 1000)])
def test_the_binomial_tail_is_exact(valid, numbers):
    ways = sum(comb(numbers, n) * 9 ** (numbers - n) for n in range(valid, numbers + 1))
    assert chance_of_at_least(valid, numbers, 0.1) == pytest.approx(ways / 10**numbers)
