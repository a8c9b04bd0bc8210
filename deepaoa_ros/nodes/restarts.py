"""What both launchers do when a node ends."""

import signal
import time
from collections import defaultdict

CRASHED = 70  # a node's status after an error that is ours, not the user's
MAX_DEATHS = 3
MEMORY_S = 60.0


class Restarts:
    """A node that is killed or crashes is started again. One that finishes or refuses its input ends the graph."""

    def __init__(self) -> None:
        self._deaths: dict[str, list[float]] = defaultdict(list)

    def decide(self, node: str, status: int) -> tuple[bool, str]:
        """Whether to start it again, and a sentence that says so."""
        now = time.monotonic()
        deaths = self._deaths[node] = [*(at for at in self._deaths[node] if now - at < MEMORY_S), now]
        how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        if status >= 0 and status != CRASHED:
            return False, f"The {node} node {how}, so the graph is stopping."
        if len(deaths) >= MAX_DEATHS:
            return (
                False,
                f"The {node} node {how}, and has died {MAX_DEATHS} times in a minute, so the graph is stopping.",
            )
        return True, f"The {node} node {how}, and is being started again."
