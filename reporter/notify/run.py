"""What the stages of one run know, apart from the state that they pass on."""

from collections.abc import Mapping

from msgspec import Struct

from reporter.notify.routes import Policy
from reporter.notify.stored import StoredState
from reporter.rules.findings import Finding, Key
from reporter.tracking.tracked import TrackedScan


class Run(Struct, frozen=True):
    last: StoredState
    """The state as the previous run left it."""
    scan: TrackedScan
    sightings: Mapping[Key, Finding]
    """The objects that this run saw not to be synced."""
    policy: Policy
    """The config's routes, and one more for each Slack channel that is in use."""

    @property
    def now(self) -> int:
        return self.scan.time
