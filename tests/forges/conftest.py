import pytest

from tests.support.commits import BAD, GOOD
from tests.support.forges import GitHub, GitLab
from tests.support.objects import NOW


def _added(world, forge, sink_type):
    world.config |= {
        "deep": True,
        "digest": False,
        "frozen_after": 0,
        "show": ["diagnosis", "file"],
    }
    settings = {"token": forge.TOKEN, "repositories": ["acme/*"], "status": True}
    world.sink(forge, sink_type, name="forge", **settings)
    forge.merge(GOOD, NOW - 1000)
    forge.merge(BAD, NOW - 100, request=7)
    return forge


@pytest.fixture
def github(world, serving):
    return _added(world, serving(GitHub()), "github")


@pytest.fixture
def gitlab(world, serving):
    return _added(world, serving(GitLab()), "gitlab")


@pytest.fixture(params=["github", "gitlab"])
def forge(request):
    return request.getfixturevalue(request.param)
