"""The server's address, its first admin, and its limits."""

from typing import Annotated

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class ApiSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEADWATER_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8474, ge=1, le=65535)
    #: Becomes the admin token named "bootstrap".
    bootstrap_token: SecretStr | None = Field(None, min_length=20)
    #: Separated by commas. With none, no other site's page can read a reply.
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()

    max_request_bytes: int = Field(1_000_000, ge=1)
    max_query_tokens: int = Field(10_000, ge=1)
    max_query_depth: int = Field(15, ge=1)
    max_query_aliases: int = Field(50, ge=0)
    max_query_fields: int = Field(1000, ge=1)
    max_page_size: int = Field(10_000, ge=1)
    #: Assets and relationships in one reply, however they are nested.
    max_reply_items: int = Field(500_000, ge=1)
    max_request_seconds: float = Field(60, gt=0)

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        # A JSON list, as pydantic's users expect, reads the same way.
        origins = (origin.strip(" []\"'").rstrip("/") for origin in value.split(","))
        return tuple(filter(None, origins))
