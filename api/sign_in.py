"""Who is asking."""

from fastapi import Request

from api.context import Caller
from api.errors import Unauthenticated
from api.reader import off_loop
from api.services import Services
from graph_schema.store import tokens
from graph_schema.store.database import Database


async def sign_in(services: Services, database: Database, request: Request) -> Caller:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    secret = secret.strip()
    if scheme.lower() != "bearer" or not secret:
        raise Unauthenticated("Send a token, as `Authorization: Bearer TOKEN`.")
    if token := await off_loop(tokens.authenticate, database, secret):
        return Caller(token.owner, token.role)
    if services.issuer and secret.count(".") == 2:
        return Caller(*await off_loop(services.issuer.identify, secret))
    raise Unauthenticated("The token is unknown, has expired, or has been revoked.")
