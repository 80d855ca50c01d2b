"""Where the store is, and the key that protects credentials in it."""

from typing import TypeVar

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from graph_schema.credentials import Keyring
from graph_schema.errors import InvalidInput

S = TypeVar("S", bound=BaseSettings)


class StoreSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEADWATER_", env_ignore_empty=True)

    neo4j_url: str
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr
    neo4j_database: str = "neo4j"
    #: Any long random text. The API and every worker must have the same one.
    secret_key: SecretStr

    def keyring(self) -> Keyring:
        return Keyring(self.secret_key.get_secret_value())


def load_settings(kind: type[S]) -> S:
    """Pydantic's own message would quote the values, and some of them are secrets."""
    try:
        return kind()
    except ValidationError as error:
        faults = (
            f"HEADWATER_{str(e['loc'][0]).upper()}: {e['msg'].lower()}" for e in error.errors()
        )
        raise InvalidInput(f"A setting is missing or wrong. {'; '.join(faults)}.") from None
