"""Where the broker is, and how jobs are run and watched."""

from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class JobSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEADWATER_", env_ignore_empty=True)

    redis_url: SecretStr | None = None
    #: Without Redis, messages are files in this folder, which serves one machine.
    broker_dir: Path | None = None
    worker_concurrency: int = Field(3, ge=1)
    #: A running job whose worker is silent for this long is run again.
    job_lost_seconds: float = Field(30, gt=0)
    job_max_attempts: int = Field(3, ge=1)
    #: How often lost jobs are looked for.
    upkeep_seconds: float = Field(5, gt=0)
