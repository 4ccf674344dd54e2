"""Shares out a run's deadline, so that there is always time left to send and to mark."""

from reporter.transport.deadline import Deadline, Stop

SCAN_SHARE = 0.7
RESERVE_SHARE = 0.125
MAX_RESERVE_SECONDS = 10
# This is the time that a run has after SIGTERM. Kubernetes allows 30 seconds by default.
FINISH_GRACE_SECONDS = 3
MARK_GRACE_SECONDS = 15


class Budget:
    def __init__(self, seconds: float, stop: Stop | None = None) -> None:
        reserve = min(MAX_RESERVE_SECONDS, seconds * RESERVE_SHARE)
        self.seconds = seconds
        self.reading = Deadline(seconds * SCAN_SHARE, stop)
        self.sending = Deadline(seconds - 1.5 * reserve, stop)
        # A request under way gets a little longer, since abandoning it may mean repeating it.
        self.finishing = Deadline(seconds - reserve, stop, FINISH_GRACE_SECONDS)
        self.marking = Deadline(seconds, stop, MARK_GRACE_SECONDS)
