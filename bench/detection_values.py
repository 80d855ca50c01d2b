"""Seeded values, sensitive and merely alike. Check digits come from stdnum, not the detector."""

import hashlib
import random
import string
import uuid
from datetime import datetime, timedelta

from stdnum import iban, luhn

_ISSUERS = (("4", 16), ("4", 16), ("51", 16), ("55", 16), ("2221", 16), ("37", 15), ("6011", 16))
_ACCOUNTS = (("DE", "", 18), ("GB", "NWBK", 14), ("FR", "", 23), ("NL", "ABNA", 10), ("ES", "", 20))
_FIRST = ("Ada", "José", "Mei", "Olu", "Priya", "Sven", "Zoë", "Tariq", "Noor", "Ivan")
_LAST = ("Okafor", "O'Neill", "García", "Nguyen", "Smith-Jones", "Müller", "Rao", "van Dijk")
_WORDS = ("parcel", "arrived", "late", "customer", "asked", "for", "refund", "blue", "the", "again")


class Values(random.Random):
    def digits(self, count: int, start: str = "") -> str:
        return start + "".join(self.choices(string.digits, k=count - len(start)))

    def letters(self, count: int, alphabet: str = string.ascii_letters + string.digits) -> str:
        return "".join(self.choices(alphabet, k=count))

    def checked(self, count: int, start: str) -> str:
        body = self.digits(count - 1, start)
        return body + str(luhn.calc_check_digit(body))

    def card(self, separator: str = "") -> str:
        start, length = self.choice(_ISSUERS)
        number = self.checked(length, start)
        if length == 15:
            return separator.join((number[:4], number[4:10], number[10:]))
        return in_fours(number, separator)

    def iban(self, separator: str = "") -> str:
        country, bank, length = self.choice(_ACCOUNTS)
        account = bank + self.digits(length)
        check = iban.calc_check_digits(f"{country}00{account}")
        return in_fours(f"{country}{check}{account}", separator)

    def ssn(self, separator: str = "-") -> str:
        parts = self.randint(1, 665), self.randint(1, 99), self.randint(1, 9999)
        return separator.join((f"{parts[0]:03}", f"{parts[1]:02}", f"{parts[2]:04}"))

    def email(self) -> str:
        return f"{self.choice(_FIRST)}.{self.letters(5)}@{self.choice(('a', 'mail.b'))}.example.org"

    def phone(self, form: str = "({}) {}-{}") -> str:
        area = self.choice((212, 312, 415, 617, 702))
        return form.format(area, self.randint(200, 999), self.digits(4))

    def dotted(self, *limits: int) -> str:
        return ".".join(str(self.randint(at == 0, limit)) for at, limit in enumerate(limits))

    def ip(self) -> str:
        return self.dotted(223, 255, 255, 254)

    def token(self) -> str:
        return self.choice(
            (
                "AK" + "IA" + self.letters(16, string.ascii_uppercase),
                "gh" + "p_" + self.letters(36),
                "sk_" + "live_" + self.letters(24),
                ".".join(("ey" + "J" + self.letters(20), "ey" + "J" + self.letters(30), "s" * 43)),
            )
        )

    def first_name(self) -> str:
        return self.choice(_FIRST)

    def person(self) -> str:
        return f"{self.first_name()} {self.choice(_LAST)}"

    def street(self) -> str:
        return f"{self.randint(1, 999)} {self.choice(_LAST)} Road"

    def prose(self, words: int = 8) -> str:
        return " ".join(self.choices(_WORDS, k=words))

    def moment(self) -> datetime:
        return datetime(2020, 1, 1) + timedelta(seconds=self.uniform(0, 2e8))

    def sha256(self) -> str:
        return hashlib.sha256(self.randbytes(8)).hexdigest()

    def uuid(self) -> uuid.UUID:
        return uuid.UUID(bytes=self.randbytes(16), version=4)


def in_fours(text: str, separator: str = " ") -> str:
    return separator.join(text[at : at + 4] for at in range(0, len(text), 4))
