"""Names as words, so that `billingEmail2` and `BILLING_EMAIL` read alike."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CONCEALED = re.compile(
    r"\b(hash(ed)?|sha|md|digest|hmac|mask(ed)?|redacted|enc|encrypted|tokeni[sz]ed|anon\w*"
    r"|obfuscated|truncated)\b"
)
_QUESTION = re.compile(r"^(is|has|have|can|should|use|allow|show|hide|send|no|num|total|n|same) ")
#: Which of several it is, or how it is kept, as in `email_work` and `dob_raw`.
QUALIFIERS = (
    "work|home|office|business|personal|private|primary|secondary|main|alt|alternate|other|old|new"
    "|previous|prev|current|billing|shipping|mobile|raw|clean|normali[sz]ed|lower|orig|original"
    "|txt|str|value"
)
_QUALIFIER = re.compile(rf"( ({QUALIFIERS}))+$")
#: Salesforce ends the name of each custom field so.
_CUSTOM_FIELD = re.compile(r"(?i)__p?c$")
_IDENTIFIER = re.compile(
    r"\b(id|uid|key|code|sku|part|serial|order|invoice|tracking|shipment|ticket|ref|reference|isbn"
    r"|barcode|ean|upc|gtin|imei|iccid|batch|lot|model|product|item|case|policy|txn|transaction"
    r"|receipt|booking|confirmation|voucher|coupon|loyalty|gift|member(ship)?|seq|sequence|trace"
    r"|account|acct|docket|permit|claim|po)( ?(no|nr|num|number|id|code))?s?$"
)


def words_of(text: str) -> str:
    """Split a name into lower-case words, parted by one space, without accents or digits."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
        text = "".join(each for each in decomposed if not unicodedata.combining(each))
    return " ".join(_WORD.findall(text)).lower()


@dataclass(frozen=True, slots=True)
class Name:
    written: str
    words: str
    table_words: str

    def has(self, expression: re.Pattern[str]) -> bool:
        return expression.search(self.words) is not None

    def suggests(self, expression: re.Pattern[str]) -> bool:
        """Whether it matches, and is no flag, count or hash such as `has_email`."""
        matches = self.has(expression) or expression.search(_QUALIFIER.sub("", self.words))
        return bool(matches) and not self.has(_QUESTION) and not self.has(_CONCEALED)

    @property
    def is_identifier(self) -> bool:
        """Whether it names an id. Ids come in every shape, so a shape proves little there."""
        return self.has(_IDENTIFIER)


@lru_cache(maxsize=1024)
def parse_name(column: str, table: str = "") -> Name:
    return Name(column, words_of(_CUSTOM_FIELD.sub("", column)), _table_words(table))


@lru_cache(maxsize=16)
def _table_words(table: str) -> str:
    return words_of(re.sub(r"(?i)(\.(csv|tsv|jsonl?|ndjson|parquet|xlsx?|gz))+$", "", table))
