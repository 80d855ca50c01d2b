"""How much a scan samples, and how long it keeps what is missing."""

from pydantic import Field, PositiveInt

from headwater_graph.common.settings import EnvironmentSettings


class WorkerSettings(EnvironmentSettings):
    sample_rows: PositiveInt = 1000
    keep_missing_hours: float = Field(default=24, ge=0, le=24 * 366)
