"""Seeded values that look real."""

import random

from stdnum import luhn


def card_numbers(count: int, seed: int = 1) -> list[str]:
    generator = random.Random(seed)
    bodies = (f"4539{generator.randrange(10**11):011}" for _ in range(count))
    return [body + luhn.calc_check_digit(body) for body in bodies]


def order_numbers(count: int) -> list[str]:
    """Sixteen digits, of which a tenth pass Luhn by chance."""
    generator = random.Random(2)
    return [f"4{generator.randrange(10**15):015}" for _ in range(count)]
