import pytest

from reporter.tracking.bookmarks import CONSISTENT_EVERY, Bookmark, Extent

SEEN = Extent(version=10, newest=8, count=3)


@pytest.mark.parametrize(
    ("cached", "is_older"),
    [
        (Extent(10, 7, 2), False),
        (Extent(9, 8, 3), False),
        (Extent(9, 8, 4), True),
        (Extent(9, 7, 3), True),
    ],
)
def test_a_cache_is_older_only_with_a_lower_version_and_other_contents(cached, is_older):
    assert cached.is_older_than(SEEN) is is_older


@pytest.mark.parametrize(
    ("age", "distrust", "allows_cache", "is_needed"),
    [
        (-1, 0, False, True),
        (0, 0, True, True),
        (CONSISTENT_EVERY - 1, 0, True, True),
        (CONSISTENT_EVERY, 0, False, False),
        (5, 6, False, True),
        (6, 6, True, True),
        (CONSISTENT_EVERY, CONSISTENT_EVERY + 1, False, True),
    ],
)
def test_how_long_a_bookmark_serves(age, distrust, allows_cache, is_needed):
    bookmark, now = Bookmark(SEEN, 9000, distrust and 9000 + distrust), 9000 + age
    assert (bookmark.allows_cache(now), bookmark.is_needed(now)) == (allows_cache, is_needed)


def test_a_bookmark_never_moves_back():
    assert Bookmark(SEEN, 1).moved_to(Extent(9, 8, 3)) == Bookmark(SEEN, 1)
    assert Bookmark(SEEN, 1).moved_to(Extent(12, 11, 4)) == Bookmark(Extent(12, 11, 4), 1)
