"""GPS times of day, on this computer's clock, however wrong that is."""

from collections import deque

DAY_NS = 86_400 * 10**9


class GpsClock:
    """No fix arrives before it is taken, so the promptest of the recent ones shows how far the clock is out.

    A clock that makes the promptest no more than `latency_s` late is taken to be right.
    """

    def __init__(self, latency_s: float, memory_s: float) -> None:
        self._latency_ns, self._memory_ns = latency_s * 1e9, memory_s * 1e9
        self._delays: deque[tuple[int, int]] = deque()  # ascending in both arrival and delay
        self.error_ns: int | None = None

    def observe(self, time_of_day_ns: int, arrival_ns: int) -> None:
        delay_ns = _nearest(arrival_ns - time_of_day_ns, self.error_ns or 0)
        while self._delays and self._delays[-1][1] >= delay_ns:
            self._delays.pop()
        self._delays.append((arrival_ns, delay_ns))
        while arrival_ns - self._delays[0][0] > self._memory_ns:
            self._delays.popleft()
        least_ns = self._delays[0][1]
        self.error_ns = 0 if 0 <= least_ns <= self._latency_ns else least_ns

    def stamp(self, time_of_day_ns: int, near_ns: int) -> int:
        return _nearest(time_of_day_ns + (self.error_ns or 0), near_ns)


def _nearest(time_ns: int, near_ns: int) -> int:
    """The same time of day, on whichever day puts it nearest."""
    return near_ns + (time_ns - near_ns + DAY_NS // 2) % DAY_NS - DAY_NS // 2
