"""How often a client may ask, and how often an address may fail to sign in."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter, MovingWindowRateLimiter, RateLimiter

from api.errors import TooManyRequests
from api.settings import ApiSettings


class Rates:
    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self._requests = MovingWindowRateLimiter(MemoryStorage())
        # This kind forgets a key entirely, and there is no end to addresses.
        self._failures = FixedWindowRateLimiter(MemoryStorage())

    def count_request(self, client: str) -> None:
        most = self._settings.max_requests_per_minute
        _count(self._requests, client, most, "A token or a session may make {} requests a minute.")

    def count_failed_sign_in(self, address: str) -> None:
        most = self._settings.max_failed_sign_ins_per_minute
        _count(self._failures, address, most, "An address may fail to sign in {} times a minute.")


def _count(limiter: RateLimiter, key: str, most: int, rule: str) -> None:
    """What is refused does not count against a later minute."""
    limit = RateLimitItemPerMinute(most)
    if most and not limiter.hit(limit, key):
        wait = limiter.get_window_stats(limit, key).reset_time - time.time()
        raise TooManyRequests(rule.format(most), max(1, math.ceil(wait)))
