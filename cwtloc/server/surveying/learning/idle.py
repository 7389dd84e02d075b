"""Whether the server is calm enough to train beside. Even at the lowest priority, training slows a busy one."""

import time
from collections.abc import Callable

BUSY_CORES = 0.5
LONGEST_WAIT_S = 600.0


class IdleCheck:
    """Judged by the server's own processor time, which leaves out its training processes."""

    def __init__(
        self, clock_s: Callable[[], float] = time.monotonic, used_s: Callable[[], float] = time.process_time
    ) -> None:
        self._clock_s, self._used_s = clock_s, used_s
        self._asked_at = self._calm_at = clock_s()
        self._used_before_s = used_s()

    def allows_training(self) -> bool:
        """Whether it was calm since the last call. A server that is never calm gets a turn now and then."""
        now, used_s = self._clock_s(), self._used_s()
        is_calm = used_s - self._used_before_s < BUSY_CORES * (now - self._asked_at)
        self._asked_at, self._used_before_s = now, used_s
        if allows_training := is_calm or now - self._calm_at >= LONGEST_WAIT_S:
            self._calm_at = now
        return allows_training
