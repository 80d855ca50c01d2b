"""What the server holds for as long as it runs."""

from dataclasses import dataclass

from api.settings import ApiSettings
from graph_schema.credentials import Keyring
from graph_schema.store.database import Database
from jobs.queue import JobQueue


@dataclass(frozen=True, slots=True)
class Services:
    settings: ApiSettings
    database: Database
    keyring: Keyring
    queue: JobQueue
