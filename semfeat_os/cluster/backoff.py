"""Waiting for a busy or restarting cluster, for a bounded time, and keeping to a rate."""

import random
import time

from semfeat_os.errors import ClusterError, SemfeatError, UsageError

FIRST_DELAY = 0.05
LONGEST_DELAY = 5.0


class GaveUp(ClusterError):
    """The cluster stayed busy or away for too long."""


class Backoff:
    """Doubling, jittered pauses, until `patience` seconds have passed without progress."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._delay = FIRST_DELAY
        self._stalled_since: float | None = None

    def progressed(self) -> None:
        self._stalled_since = None

    def wait(self, cause: SemfeatError) -> None:
        """Pauses before the next attempt, or gives up with `cause` as the reason."""
        now = time.monotonic()
        if self._stalled_since is None:
            self._stalled_since = now
        if now - self._stalled_since >= self._patience:
            raise GaveUp(f"Gave up after {self._patience:g} s. {cause}") from cause
        time.sleep(self._delay * random.uniform(0.5, 1.0))
        self._delay = min(self._delay * 2, LONGEST_DELAY)


class Pace:
    """At most `rate` records in a second, or any number for None."""

    def __init__(self, rate: float | None) -> None:
        if rate is not None and not rate > 0:
            raise UsageError(f"The rate limit must be above zero, not {rate}.")
        self._rate = rate
        self._allowed_at = 0.0

    def batch(self, most: int) -> int:
        return most if self._rate is None else max(1, int(min(most, self._rate)))

    def delay(self, records: int) -> float:
        """How long to wait before sending this many."""
        now = time.monotonic()
        start = max(now, self._allowed_at)
        self._allowed_at = start + (records / self._rate if self._rate else 0)
        return start - now
