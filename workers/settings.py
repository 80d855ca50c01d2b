"""How much a scan samples."""

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class WorkerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEADWATER_", env_ignore_empty=True)

    sample_rows: PositiveInt = 1000
