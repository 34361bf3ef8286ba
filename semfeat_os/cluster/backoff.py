"""Waiting for a busy or restarting cluster, for a bounded time."""

import random
import time

from semfeat_os.errors import ClusterError, SemfeatError

FIRST_DELAY = 0.05
LONGEST_DELAY = 5.0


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
            raise ClusterError(f"Gave up after {self._patience:g} s. {cause}") from cause
        time.sleep(self._delay * random.uniform(0.5, 1.0))
        self._delay = min(self._delay * 2, LONGEST_DELAY)
