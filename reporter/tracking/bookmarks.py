"""How far each list had got, so that the next run can use the API server's cache safely."""

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.times import DAY, MINUTE

# One five-minute interval short of an hour, so that such a schedule lists from etcd hourly.
CONSISTENT_EVERY = 55 * MINUTE
DISTRUST_SECONDS = DAY


class Extent(Struct, array_like=True, frozen=True):
    """What one complete list held, in resource versions."""

    version: int
    """That of the list itself. From etcd it is the revision of the whole cluster."""
    newest: int
    """The highest among its objects."""
    count: int

    def is_older_than(self, earlier: "Extent") -> bool:
        # The cache of an idle kind never reaches etcd's revision, so the version cannot decide
        # alone. A cache that has the newest object can only have missed deletions: count them.
        is_same = (self.newest, self.count) == (earlier.newest, earlier.count)
        return self.version < earlier.version and not is_same


class Bookmark(Struct, array_like=True, frozen=True):
    """Part of the stored format."""

    extent: Extent
    consistent_at: int
    distrusted_until: int = 0
    """Set when a cache was ahead of etcd, which it is after a restore without a restart."""

    def allows_cache(self, now: int) -> bool:
        return 0 <= now - self.consistent_at < CONSISTENT_EVERY and now >= self.distrusted_until

    def is_needed(self, now: int) -> bool:
        return now < max(self.consistent_at + CONSISTENT_EVERY, self.distrusted_until)

    def moved_to(self, cached: Extent) -> "Bookmark":
        version = max(cached.version, self.extent.version)
        return replace(self, extent=replace(cached, version=version))
