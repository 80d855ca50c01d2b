"""Measuring tables, on request and on schedule, and delivering what incidents have to say."""

from workers.health.checking import run_check
from workers.health.delivery import deliver
from workers.health.schedule import upkeep

__all__ = ["deliver", "run_check", "upkeep"]
