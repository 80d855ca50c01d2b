"""Markdown tables, printed a row at a time."""

from collections.abc import Callable


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    print("|---" + "|--:" * (len(headings) - 1) + "|")


def shown(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.{seconds < 0.1:d}f} ms"


def ratio(
    what: str, one: float, other: float, aim: str, show: Callable[[float], str] = shown
) -> None:
    row(what, show(one), show(other), f"{one / other:.2f}", aim)
