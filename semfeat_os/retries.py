"""Trying again after a passing failure, for a bounded time, and keeping to a rate."""

import logging
import random
import time
from collections.abc import Callable
from math import inf
from typing import TypeVar

from semfeat_os.errors import ClusterError, SemfeatError, UsageError

T = TypeVar("T")

FIRST_DELAY = 0.05
LONGEST_DELAY = 5.0
"""Shorter pauses notice a recovery sooner, and add to the load that caused the failure."""
QUIET_SECONDS = 1.0
"""A wait for a cluster is logged after this long. Sooner would report every full queue."""


class Passing(SemfeatError):
    """A failure that may go away by itself. `pause` is how many seconds the server asked us to wait."""

    def __init__(self, message: str, pause: float = 0.0) -> None:
        super().__init__(message)
        self.pause = pause


class GaveUp(ClusterError):
    """The cluster stayed busy or away for too long."""


class Backoff:
    """Doubling, jittered pauses: until `patience` seconds pass without progress, or `retries` or `deadline` ends it."""

    def __init__(
        self, patience: float = inf, first: float = FIRST_DELAY, retries: float = inf, deadline: float = inf
    ) -> None:
        self._patience = patience
        self._delay = first
        self._retries = retries
        self._deadline = deadline
        self.progressed()

    def progressed(self) -> None:
        self._stalled_since: float | None = None
        self._quiet_until = time.monotonic() + QUIET_SECONDS if self._patience < inf else inf

    def wait(self, cause: SemfeatError) -> None:
        """Pauses before the next attempt, or gives up with `cause` as the reason."""
        now = time.monotonic()
        if self._stalled_since is None:
            self._stalled_since = now
        if now - self._stalled_since >= self._patience:
            raise GaveUp(f"Gave up after {self._patience:g} s. {cause}") from cause
        pause = max(self._delay * random.uniform(0.5, 1.0), cause.pause if isinstance(cause, Passing) else 0)
        if self._retries < 1 or now + pause >= self._deadline:
            raise cause
        if now + pause >= self._quiet_until:
            self._quiet_until = inf
            logging.getLogger(__name__).warning("Waiting for up to %g s. %s", self._patience, cause)
        time.sleep(pause)
        self._retries -= 1
        self._delay = min(self._delay * 2, LONGEST_DELAY)


def retried(
    attempt: Callable[[], T],
    backoff: Backoff,
    passing: Callable[[SemfeatError], bool] = lambda error: isinstance(error, Passing),
) -> T:
    """The first result of `attempt` that is not a `passing` failure."""
    while True:
        try:
            return attempt()
        except SemfeatError as error:
            if not passing(error):
                raise
            backoff.wait(error)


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
