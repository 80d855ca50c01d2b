"""The names of columns, options and functions whose literals are secret, whatever their form."""

import re
from functools import lru_cache

from sql_lineage.text.tokens import words

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_SECRET = re.compile(
    r"pass(?:word|wd|phrase|code)|(?:secrets?|tokens?|credentials?)(?:_|$)"
    r"|(?:^|_)(?:pwd|pass|pw|salt|pepper"
    r"|(?:api|access|account|secret|private|master|symmetric|encryption|decryption|signing|hmac"
    r"|license|aws|auth|crypt|enc)_?key|^key_id$|key_value|sas|authorization"
    r"|pin|cvv|cvc)(?:_|$)"
)
_PERSONAL = re.compile(
    r"(?i)(?<![a-z])(?:ssn|social_?security|iban|passport|(?:tele)?phone|mobile|pan|dob"
    r"|(?:card|cc|account|phone)_?(?:no|num|number)|credit_?card|date_of_birth|birth_?date)(?![a-z])"
)
#: A name that ends so is about a secret, and does not hold one.
_ABOUT = words(
    """age algorithm at attempts carrier changed column confirmed count country date days domain
    enabled expired expires expiry file flag format history kind len length method mode name on
    opt path policy provider rate required scope source state status time timestamp ts type updated
    url valid verified version"""
)

#: Their literals are keys, salts or the plain text.
KEYED_FUNCTION = re.compile(r"CRYPT|HMAC|PASSPHRASE|^(?:OLD_)?PASSWORD$|PWDCOMP|PBKDF|^ADD_\w*KEY")
ALGORITHM = re.compile(
    r"(?i)(?:aes|des|3des|bf|md5|xdes|sha\d?|gcm|ecb|cbc|pkcs|none|default|hex|base64|utf|escape"
    r"|(?:hmac|cipher-algo=|compress-algo=)\w*)(?:[-_/:,]?(?:\d{1,3}|ecb|cbc|[co]fb|gcm|ctr|pad|pkcs|none))*"
)
#: Functions and table engines that take credentials by position, and the first such position.
CREDENTIALS_FROM = {
    "MYSQL": 3,
    "POSTGRESQL": 3,
    "MATERIALIZEDPOSTGRESQL": 3,
    "MONGODB": 3,
    "REMOTE": 3,
    "REMOTESECURE": 3,
    "S3": 1,
    "GCS": 1,
    "S3CLUSTER": 2,
    "DELTALAKE": 1,
    "ICEBERG": 1,
    "AZUREBLOBSTORAGE": 3,
}
FORMAT = re.compile(r"(?i)NOSIGN|(?:CSV|TSV|JSON|Parquet|ORC|Avro|Arrow|TabSeparated|Native)\w*")
#: They take names and values in turn.
PAIR_FUNCTIONS = words(
    """JSON_BUILD_OBJECT JSONB_BUILD_OBJECT JSON_OBJECT OBJECT_CONSTRUCT NAMED_STRUCT MAP SET_CONFIG
    JSON_SET JSONB_SET"""
)
LOGIN_PROCEDURES = words("SP_ADDLOGIN SP_PASSWORD SP_ADDLINKEDSRVLOGIN SP_SETAPPROLE SP_ADDAPPROLE")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    parts = [part.lower() for part in _WORD.findall(name[:200])]
    if not parts or parts[-1] in _ABOUT or parts[0] in ("is", "has", "num", "n"):
        return False
    return bool(_SECRET.search("_".join(parts)))


@lru_cache(maxsize=4096)
def is_personal_name(name: str) -> bool:
    """A number that such a column is compared with is personal, even if its form is not known."""
    return bool(_PERSONAL.search(name[:200]))
