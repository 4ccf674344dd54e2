"""How a run spends its deadline."""

from dataclasses import dataclass

from reporter.transport.deadline import Deadline, Stop

SCAN_SHARE = 0.7
RESERVE_SHARE = 0.125
MAX_RESERVE_SECONDS = 10
# After SIGTERM, well inside the 30 seconds that Kubernetes allows by default.
FINISH_GRACE_SECONDS = 3
MARK_GRACE_SECONDS = 15


@dataclass(frozen=True)
class SendingTime:
    to_start: Deadline
    to_finish: Deadline
    """A request under way gets a little longer, since abandoning it may mean repeating it."""


class Budget:
    """Shares out the deadline, so that there is always time left to send and to mark."""

    def __init__(self, seconds: float, stop: Stop) -> None:
        reserve = min(MAX_RESERVE_SECONDS, seconds * RESERVE_SHARE)
        self.reading = Deadline(seconds * SCAN_SHARE, stop)
        self.sending = SendingTime(
            to_start=Deadline(seconds - 1.5 * reserve, stop),
            to_finish=Deadline(seconds - reserve, stop, FINISH_GRACE_SECONDS),
        )
        self.marking = Deadline(seconds, stop, MARK_GRACE_SECONDS)
