"""Company sign-in: bearer tokens that an OpenID Connect issuer has signed."""

import logging
import threading
import time
from typing import Any

import httpx
import jwt

from api.errors import Unauthenticated
from api.settings import ApiSettings
from graph_schema.errors import Forbidden, Unavailable
from graph_schema.vocabulary import Role

log = logging.getLogger(__name__)

#: Never HMAC, for which the issuer's public key would serve anyone as the secret.
_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)] + [
    "EdDSA"
]
_CLOCK_SKEW_SECONDS = 30
_KEYS_LAST_SECONDS = 600
#: Tokens with made-up key ids must not turn into as many requests to the issuer.
_REFETCH_SECONDS = 10


class Issuer:
    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self._keys: dict[str | None, jwt.PyJWK] | None = None
        self._asked_at = float("-inf")
        self._lock = threading.Lock()

    def identify(self, token: str) -> tuple[str, Role]:
        settings = self._settings
        try:
            claims = jwt.decode(
                token,
                self._key(jwt.get_unverified_header(token).get("kid")).key,
                algorithms=_ALGORITHMS,
                audience=settings.oidc_audience,
                issuer=settings.oidc_issuer,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud", "sub"]},
            )
        except (jwt.PyJWTError, TypeError, ValueError) as error:
            raise Unauthenticated(f"The token was refused ({type(error).__name__}).") from None
        name = claims.get(settings.oidc_name_claim)
        # An address that its holder merely typed in could be a case member's.
        unverified = settings.oidc_name_claim == "email" and claims.get("email_verified") in (
            False,
            "false",
        )
        return name if isinstance(name, str) and name and not unverified else claims[
            "sub"
        ], self._role(claims)

    def _role(self, claims: dict[str, Any]) -> Role:
        settings = self._settings
        given = claims.get(settings.oidc_groups_claim) or []
        groups = given if isinstance(given, list) else [given]
        for role, listed in (
            (Role.ADMIN, settings.oidc_admin_groups),
            (Role.ANALYST, settings.oidc_analyst_groups),
            (Role.VIEWER, settings.oidc_viewer_groups),
        ):
            if "*" in listed or any(group in groups for group in listed):
                return role
        raise Forbidden("You are signed in, but none of your groups has a role in Headwater.")

    def _key(self, key_id: str | None) -> jwt.PyJWK:
        with self._lock:
            age = time.monotonic() - self._asked_at
            known = self._keys is not None and key_id in self._keys
            if age > (_KEYS_LAST_SECONDS if known else _REFETCH_SECONDS):
                self._asked_at = time.monotonic()
                self._fetch()
            if self._keys is None:
                raise Unavailable("The sign-in service cannot be reached right now.")
            if key_id not in self._keys:
                raise Unauthenticated("The token is not signed with one of the issuer's keys.")
            return self._keys[key_id]

    def _fetch(self) -> None:
        """While the issuer is away, the keys that it last gave go on serving."""
        issuer = str(self._settings.oidc_issuer)
        try:
            with httpx.Client(timeout=5) as http:
                address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
                document = http.get(address).raise_for_status().json()
                listed = http.get(document["jwks_uri"]).raise_for_status().json()
            keys = [
                key for key in jwt.PyJWKSet.from_dict(listed).keys if key.public_key_use != "enc"
            ]
        except (httpx.HTTPError, jwt.PyJWTError, ValueError, KeyError, TypeError) as error:
            log.warning("The keys of %s cannot be read: %s", issuer, error)
            return
        # A token need not name its key where the issuer has only one.
        self._keys = {key.key_id: key for key in keys} | ({None: keys[0]} if len(keys) == 1 else {})
