import time

import pytest

from tests.support.command import as_process, finish, start
from tests.support.objects import blocked_app
from tests.support.tools import wait_until

SIZE = 10_000


@pytest.mark.slow
def test_ten_thousand_at_once(live, hook, slack):
    """The state is the real ConfigMap. The objects come from a file: loading them takes minutes."""
    live.source_flags += ["--from-file", live.dump]
    live.run()
    live.put(*(blocked_app(f"service-{n}") for n in range(SIZE)))
    marked = []

    def stall_until_past_the_deadline(request):
        if len(hook.requests) == 1500:
            # Progress is saved while the run is still sending.
            status = lambda: as_process(*arguments).json()["sinks"][0]["queued"]  # noqa: E731
            marked.append(SIZE - wait_until(lambda: (queued := status()) < SIZE and queued, 10))
        if len(hook.requests) >= 1500:
            time.sleep(0.2)

    arguments = live.arguments("status", "-o", "json")
    hook.on_request = stall_until_past_the_deadline
    result = finish(start(*live.arguments("run", "--deadline", "20s")))
    assert (result.code, "still queued" in result.out) == (1, True), result
    assert marked[0] > 0
    hook.on_request = lambda request: None
    live.run(runner=as_process)

    assert len({event["id"] for event in hook.take()}) == len(hook.requests) == SIZE
    assert len({request.connection for request in hook.requests}) == 2
    [message] = slack.texts()
    assert message.partition("\n")[0].endswith(f"; and {SIZE - 1} more alerts")
    assert message.endswith(f"… +{SIZE - message.count('✗')} more")
    assert len(slack.requests) == 1
