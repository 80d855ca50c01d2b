"""An admin's routes for backups and keys."""

from fastapi import FastAPI

from api.services import Services


def add_routes(app: FastAPI, services: Services) -> None:
    pass
