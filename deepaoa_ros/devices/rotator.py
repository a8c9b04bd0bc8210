"""What the yagi node asks of whatever turns the antenna, and the loop that drives one."""

import contextlib
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Generator

from deepaoa_ros.errors import InputError

RETRY_S = 0.5
STALL_DEG = 1.0

log = logging.getLogger(__name__)


class Rotator(ABC):
    """Angles are degrees clockwise from the mount's front, and go on past 360. A lost link raises OSError."""

    name: str
    has_stops = False
    period_s = 0.02
    stall_s = 2.0
    is_aligned = True  # false while the angle's zero is still being looked for
    fault = ""

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def advance(self) -> tuple[int, float]:
        """Keep it moving, for no longer than it takes to be asked again. Returns a time and the angle then."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def angles(self, stop: threading.Event) -> Generator[tuple[int, float] | None, None, None]:
        """Each angle as it is read, or None while they can't be used. The motor is stopped however this ends."""
        while not stop.is_set():
            try:
                self.open()
                yield from self._follow(stop)
            except OSError as error:
                fault = f"The {self.name} doesn't answer ({error.strerror or error}): check its cable and power."
                if not self.fault:
                    log.warning("%s It is being retried.", fault)
                self.fault = fault
                yield None
            finally:
                with contextlib.suppress(OSError):
                    self.stop()
                self.close()
            stop.wait(RETRY_S)

    def _follow(self, stop: threading.Event) -> Generator[tuple[int, float] | None, None, None]:
        moved_deg, moved_at = None, time.monotonic()
        while not stop.wait(self.period_s):
            stamp_ns, angle_deg = self.advance()
            if moved_deg is None or abs(angle_deg - moved_deg) > STALL_DEG:
                moved_deg, moved_at = angle_deg, time.monotonic()
            elif time.monotonic() - moved_at > self.stall_s:
                raise InputError("The antenna has stalled, so its motor is stopped: free it, and check the encoder.")
            self.fault = ""
            yield (stamp_ns, angle_deg) if self.is_aligned else None
