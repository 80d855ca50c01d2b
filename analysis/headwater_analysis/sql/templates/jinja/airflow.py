"""The dates that Airflow works out for a template, where the run's own date is given."""

from collections.abc import Callable
from datetime import date, datetime, timedelta


def _add_days(day: str, days: int) -> str:
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def _reformat(day: str, old: str, new: str) -> str:
    return datetime.strptime(day, old).strftime(new)


MACROS: dict[str, Callable[..., str]] = {"macros.ds_add": _add_days, "macros.ds_format": _reformat}
#: Each is worked out from `ds`.
DATES: dict[str, Callable[[str], str]] = {
    "ds_nodash": lambda day: day.replace("-", ""),
    "yesterday_ds": lambda day: _add_days(day, -1),
    "yesterday_ds_nodash": lambda day: _add_days(day, -1).replace("-", ""),
    "tomorrow_ds": lambda day: _add_days(day, 1),
    "tomorrow_ds_nodash": lambda day: _add_days(day, 1).replace("-", ""),
}
