"""How many requests a caller may make. Each API counts for itself."""

import time
from collections.abc import Hashable

from linkify_api.problems import TooManyError

_BURST_SECONDS, _MOST_CALLERS = 2, 100_000


class Rates:
    """A token bucket for each caller, kept as the one number that says when it will be full again."""

    def __init__(self) -> None:
        self._full_at: dict[Hashable, float] = {}

    def admit(self, caller: Hashable, per_second: float) -> None:
        now = time.monotonic()
        full_at = max(self._full_at.get(caller, 0), now)
        if full_at - now >= _BURST_SECONDS:
            raise TooManyError(
                f"The limit is {per_second:g} requests a second.", full_at - now - _BURST_SECONDS + 0.001
            )
        if len(self._full_at) >= _MOST_CALLERS:
            self._full_at.clear()
        self._full_at[caller] = full_at + 1 / per_second
