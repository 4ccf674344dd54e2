import urllib3

from tests.support.objects import app
from tests.support.receiver import Receiver, answer


def test_check_fails_on_a_store_that_ignores_conditions(world, aws, moto_url, serving, monkeypatch):
    def forward_without_conditions(request):
        dropped = ("expect", "if-match", "if-none-match")
        headers = {name: value for name, value in request.headers.items() if name not in dropped}
        reply = urllib3.request(
            request.method, moto_url + request.path, body=request.body, headers=headers
        )
        return answer(reply.status, reply.data, ETag=reply.headers.get("ETag", ""))

    aws("s3").create_bucket(Bucket="drift")
    world.config["state"] = "s3://drift/prod"
    world.sink(serving(Receiver()))
    world.put(app("search"))
    world.run()
    assert "state: can be written" in world.call("check").out

    store = serving(Receiver())
    store.accept = forward_without_conditions
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", store.origin)
    assert "ignores conditional writes" in world.call("check", code=1).out
