"""Where the store is, and the key that protects credentials in it."""

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class StoreSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEADWATER_", env_ignore_empty=True)

    neo4j_url: str
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr
    #: Any long random text. The API and every worker must have the same one.
    secret_key: SecretStr
