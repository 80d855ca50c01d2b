"""One GraphQL request: who asks, what they see, and how much they have been given."""

from collections.abc import Sized
from typing import Any, TypeVar

import strawberry
from strawberry.permission import BasePermission

from api.reader import Reader
from api.services import Services
from graph_schema.errors import Forbidden, InvalidInput, LimitExceeded
from graph_schema.store.database import Database
from graph_schema.store.snapshot import Snapshot
from graph_schema.store.tokens import Token
from graph_schema.vocabulary import Role

S = TypeVar("S", bound=Sized)


class Context:
    def __init__(self, services: Services, token: Token, snapshot: Snapshot) -> None:
        self.services = services
        self.token = token
        self.reader = Reader(snapshot)
        #: The paths of the plain lists that hold less than there is.
        self.truncated: list[list[str | int]] = []
        self._items = 0

    @property
    def database(self) -> Database:
        return self.reader.snapshot.database

    def after_write(self) -> Reader:
        """A reader that has cached nothing from before a mutation."""
        self.reader = Reader(self.reader.snapshot)
        return self.reader

    def counted(self, items: S) -> S:
        """Limits on the query's text cannot bound a reply, since nested lists multiply."""
        self._items += len(items)
        most = self.services.settings.max_reply_items
        if self._items > most:
            raise LimitExceeded(f"A reply may hold at most {most} items: ask for less.")
        return items

    def page_size(self, first: int) -> int:
        most = self.services.settings.max_page_size
        if first < 0:
            raise InvalidInput("`first` cannot be negative.")
        if first > most:
            raise LimitExceeded(f"`first` may be at most {most}: use the cursor to read on.")
        return first


Info = strawberry.Info[Context, None]


class _HasRole(BasePermission):
    role: Role

    def has_permission(self, source: Any, info: Info, **arguments: Any) -> bool:
        if not info.context.token.role.includes(self.role):
            raise Forbidden(f"`{info.field_name}` needs the role {self.role.lower()}.")
        return True


class IsAnalyst(_HasRole):
    role = Role.ANALYST


class IsAdmin(_HasRole):
    role = Role.ADMIN
