"""Who may use these routes."""

from fastapi import Request

from api.services import Services
from api.sign_in import sign_in
from graph_schema.errors import Forbidden
from graph_schema.vocabulary import Role


async def admin_of(services: Services, request: Request) -> str:
    database = services.database.within(services.settings.max_request_seconds)
    caller = await sign_in(services, database, request)
    services.require_writable()
    if not caller.role.includes(Role.ADMIN):
        raise Forbidden("Backups and keys need the role admin.")
    return caller.name
