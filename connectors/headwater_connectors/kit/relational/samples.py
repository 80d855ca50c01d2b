"""A sample that says how much of its table it holds."""

from dataclasses import dataclass, fields
from typing import Any, Self

from headwater_connectors.kit.base import Sample


@dataclass(frozen=True, slots=True, kw_only=True)
class CountedSample(Sample):
    #: How many rows the table has, where that is known. Without it, no sample counts as whole.
    total: int | None = None
    total_is_estimate: bool = False
    #: Some of its values are only the start of a longer one.
    cut: bool = False

    @classmethod
    def of(cls, sample: Sample, **more: Any) -> Self:
        """Copy any sample, and set more of its fields."""
        return cls(**{each.name: getattr(sample, each.name) for each in fields(sample)} | more)
