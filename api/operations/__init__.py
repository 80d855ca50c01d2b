"""An admin's routes for backups and keys. They take as long as the graph is large."""

from fastapi import FastAPI

from api.operations import backups, keys
from api.services import Services


def add_routes(app: FastAPI, services: Services) -> None:
    backups.add_routes(app, services)
    keys.add_routes(app, services)
