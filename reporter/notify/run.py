"""What the stages of one run know, apart from the state that they pass on."""

from collections.abc import Container

from msgspec import Struct

from reporter.notify.routes import Policy
from reporter.rules.findings import Key
from reporter.rules.scans import Scan
from reporter.tracking.stored import StoredState


class Run(Struct, frozen=True):
    last: StoredState
    scan: Scan
    """With the verdicts that count, once earlier sightings are weighed in."""
    sighted: Container[Key]
    """The objects that were seen not to be synced."""
    policy: Policy
    """With a route for each Slack channel that is in use."""

    @property
    def now(self) -> int:
        return self.scan.time
