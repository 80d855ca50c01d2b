import pytest

from detection.blanking import blank
from tests.support.values import card_numbers

[CARD] = card_numbers(1)
GROUPS = [CARD[at : at + 4] for at in range(0, 16, 4)]
SECRET, NUMBER = "[SECRET blanked]", "[CARD_NUMBER blanked]"


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        (f"order {CARD}.", f"order {NUMBER}."),
        ("\t".join(GROUPS), NUMBER),
        (f"{GROUPS[0]} {GROUPS[1]}\n{GROUPS[2]} {GROUPS[3]}", NUMBER),
        (f"{CARD}\n{CARD}", f"{NUMBER}\n{NUMBER}"),
        ("token=9f8e7d6c5b4a then", f"token={SECRET} then"),
        ("password='my pass 1' then", f"password={SECRET} then"),
        ('{"password": "correct horse battery"}', f'{{"password": {SECRET}}}'),
        ("CREATE USER x IDENTIFIED BY 'Xy12!abc'", f"CREATE USER x IDENTIFIED BY {SECRET}"),
        ("Authorization: Basic YWRtaW46eA==", f"Authorization: Basic {SECRET}"),
        ("postgres://etl:hunter2@db/shop", f"postgres://etl:{SECRET}@db/shop"),
        ("use hw_" + "a1" * 22, f"use {SECRET}"),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\nabc\ndef", SECRET),
        ("The password column leaks; token: none. Order 4000000000000001.", None),
    ],
)
def test_cards_and_secrets_go_and_the_rest_stays(written, stored):
    text, labels = blank(written)
    assert text == (stored or written)
    assert labels == [name for name in ("CARD_NUMBER", "SECRET") if f"[{name} " in text]
