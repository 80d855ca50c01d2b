"""Keeping credentials out of everything but the worker that uses them."""

import base64
import hashlib
import hmac
import json
import os
import re
from dataclasses import asdict, dataclass, field, replace
from urllib.parse import quote, unquote

from cryptography.fernet import Fernet, InvalidToken

from graph_schema.errors import HeadwaterError, InvalidInput
from graph_schema.platforms import platform_of

_SECRET_NAME = r"\w*(?:password|passwd|pwd|secret|token|api_?key)\w*"
#: The account reaches to the last @ before the parameters, so that an unescaped @, / or ? stays in
#: the password. After `host:port/`, though, an @ is not the account's.
_URL = re.compile(
    r"""([A-Za-z][A-Za-z0-9+.-]*)://
        (?:([^:/?]*):(?!\d+/[^@]*\?\w+=)([^@]*(?:@(?:(?!\?\w+=)[^@])*)*)@)?
        ([^?]*)(?:\?(.*))?""",
    re.DOTALL | re.VERBOSE,
)
_REFERENCE = re.compile(r"\$\{(\w+)\}")
_PASSWORD_IN_URL = re.compile(r"(://[^\s:/@]*:)\S{1,1000}(?=@)")
_SECRET_SETTING = re.compile(rf"(?i)\b({_SECRET_NAME}\s*=\s*)(?:'[^']*'|[^\s&;]+)")


@dataclass(frozen=True, slots=True)
class Credentials:
    password: str | None = field(default=None, repr=False)
    #: Other secret parameters of the URL, as `name=value`.
    parameters: tuple[str, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return bool(self.password or self.parameters)

    def actual_password(self) -> str | None:
        """The password, read from this process's environment where it is `${NAME}`."""
        return self.password and _actual(self.password)

    def are_references(self) -> bool:
        """Whether no secret is written out."""
        values = (self.password, *(unquote(each.partition("=")[2]) for each in self.parameters))
        return all(is_reference(value) for value in values if value)


def is_reference(secret: str) -> bool:
    return _REFERENCE.fullmatch(secret) is not None


def _actual(secret: str) -> str:
    reference = _REFERENCE.fullmatch(secret)
    if reference is None:
        return secret
    name = reference[1]
    # Otherwise a source could send our own keys to any host.
    if name.upper().startswith("HEADWATER_"):
        raise InvalidInput("A source's password cannot come from a HEADWATER_ variable.")
    if name not in os.environ:
        raise InvalidInput(f"The worker's environment has no variable {name}.")
    return os.environ[name]


def _actual_parameter(parameter: str) -> str:
    name, _, value = parameter.partition("=")
    if not is_reference(unquote(value)):
        return parameter
    return f"{name}={quote(os.fsencode(_actual(unquote(value))), safe='')}"


def split_credentials(address: str) -> tuple[str, Credentials]:
    """A connection URL without its secrets, and the secrets. A path is returned as it is."""
    url = _URL.fullmatch(address)
    if url is None or platform_of(url[1]).on_disk:
        return address, Credentials()
    scheme, user, written, place, query = url.groups()
    password = unquote(written or "")
    if user:
        place = f"{user}@{place}"
    plain, secret = [], []
    for parameter in query.split("&") if query else ():
        name, _, value = parameter.partition("=")
        if unquote(name).lower() == "password":
            password = unquote(value)
        elif re.fullmatch(_SECRET_NAME, unquote(name), re.IGNORECASE):
            secret.append(parameter)
        else:
            plain.append(parameter)
    cleaned = with_parameters(f"{scheme}://{place}", tuple(plain))
    return cleaned, Credentials(password or None, tuple(secret))


def with_parameters(address: str, parameters: tuple[str, ...]) -> str:
    if not parameters:
        return address
    return address + ("&" if "?" in address else "?") + "&".join(parameters)


def scrub(text: str) -> str:
    """A message without anything that looks like a credential in a URL or a connection string."""
    return _SECRET_SETTING.sub(r"\1***", _PASSWORD_IN_URL.sub(r"\1***", text))


def seal_once(data: bytes) -> tuple[bytes, str]:
    """Under a key of its own, so that forgetting the key discards every copy of the data."""
    key = Fernet.generate_key()
    return Fernet(key).encrypt(data), key.decode()


def open_once(sealed: bytes, key: str) -> bytes:
    return Fernet(key).decrypt(sealed)


class Keyring:
    """The keys that derive from HEADWATER_SECRET_KEY."""

    def __init__(self, secret_key: str) -> None:
        def derive(purpose: bytes) -> bytes:
            return hmac.digest(secret_key.encode(), purpose, "sha256")

        self._cipher = Fernet(base64.urlsafe_b64encode(derive(b"credentials")))
        self._digest_key = derive(b"digests")
        self.fingerprint_key = derive(b"fingerprints")
        #: Equal on two machines only if they share their keys, and no secret itself.
        self.id = derive(b"id")[:6].hex()

    def seal(self, credentials: Credentials) -> str:
        return self._cipher.encrypt(json.dumps(asdict(credentials)).encode()).decode()

    def unseal(self, sealed: str | None) -> Credentials:
        """For connecting: a parameter that is `${NAME}` is read from this process's environment."""
        written = self.as_written(sealed)
        return replace(written, parameters=tuple(map(_actual_parameter, written.parameters)))

    def as_written(self, sealed: str | None) -> Credentials:
        if sealed is None:
            return Credentials()
        try:
            fields = json.loads(self._cipher.decrypt(sealed))
        except InvalidToken:
            raise HeadwaterError(
                "The source's credentials were stored under another HEADWATER_SECRET_KEY. "
                "Restore that key, or scan the source again with its password."
            ) from None
        return Credentials(fields["password"], tuple(fields["parameters"]))

    def digest(self, data: bytes) -> str:
        """Keyed, so that a secret in the data cannot be guessed from its digest."""
        return hashlib.blake2b(data, key=self._digest_key, digest_size=16).hexdigest()
