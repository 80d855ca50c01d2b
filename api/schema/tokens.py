"""Tokens."""

from datetime import datetime

import strawberry

from api.context import Info, IsAdmin
from api.reader import off_loop
from graph_schema.errors import NotFound
from graph_schema.store import tokens
from graph_schema.vocabulary import Role


@strawberry.type
class Token:
    id: strawberry.ID
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None

    @classmethod
    def of(cls, token: tokens.Token) -> "Token":
        return cls(
            id=strawberry.ID(token.id),
            name=token.name,
            role=token.role,
            created_at=token.created_at,
            revoked_at=token.revoked_at,
        )


@strawberry.type
class NewToken:
    token: Token
    secret: str = strawberry.field(description="Shown this once.")


@strawberry.type
class TokenQueries:
    @strawberry.field(description="The token that this request was sent with.")
    def me(self, info: Info) -> Token:
        return Token.of(info.context.token)

    @strawberry.field(permission_classes=[IsAdmin])
    async def tokens(self, info: Info) -> list[Token]:
        return [Token.of(each) for each in await off_loop(tokens.listed, info.context.database)]


@strawberry.type
class TokenMutations:
    @strawberry.mutation(permission_classes=[IsAdmin])
    async def create_token(self, info: Info, role: Role, name: str | None = None) -> NewToken:
        token, secret = await off_loop(tokens.create, info.context.database, name, role)
        return NewToken(token=Token.of(token), secret=secret)

    @strawberry.mutation(permission_classes=[IsAdmin], description="`token` is an id or a name.")
    async def revoke_token(self, info: Info, token: str) -> Token:
        revoked = await off_loop(tokens.revoke, info.context.database, token)
        if revoked is None:
            raise NotFound("No token in use has that id or name.")
        return Token.of(revoked)
