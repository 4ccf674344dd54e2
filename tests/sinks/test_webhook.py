import base64
import ssl

import pytest
from cloudevents.core.bindings.http import HTTPMessage, from_http_event
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.objects import suspended
from tests.support.receiver import Receiver


def key(letter):
    return "whsec_" + base64.b64encode(letter.encode() * 32).decode()


@pytest.fixture
def send(world, hook):
    def send(name="x", **settings):
        world.config["sinks"][0] |= settings
        world.put(suspended(name))
        send.log = world.run().err
        return hook.requests[-1]

    return send


def test_signatures_verify_with_each_of_two_keys_and_no_other(world, send):
    (world.folder / "secret").write_text(f"{key('a')} {key('b')}\n")
    request = send(secret={"file": "secret"}, headers={"X-Team": "shop"})
    for letter in "ab":
        event = Webhook(key(letter)).verify(request.body, request.headers)
    assert event["id"] == request.headers["webhook-id"]
    assert request.headers["x-team"] == "shop"
    with pytest.raises(WebhookVerificationError):
        Webhook(key("c")).verify(request.body, request.headers)


def test_cloudevents(send):
    request = send(format="cloudevents")
    event = from_http_event(HTTPMessage(request.headers, request.body))
    assert request.headers["content-type"] == "application/cloudevents+json"
    assert (event.get_id(), event.get_type()) == (request.headers["webhook-id"], "drift.blocked")
    assert (event.get_source(), event.get_subject()) == (
        "/drift-reporter/prod-eu",
        "Kustomization/flux/x",
    )
    assert event.get_data()["reason"] == "Suspended"


def test_a_custom_body_escapes_for_json(send):
    request = send(
        'a"b', body='{"quoted": "{{ data.name }}", "converted": {{ data.name | tojson }}}'
    )
    assert request.json() == {"quoted": 'a"b', "converted": 'a"b'}


@pytest.mark.parametrize("body", ["{{ data.name }}", '{"a": NaN}', "{{ data.nope }}"])
def test_a_custom_body_that_is_not_json_gives_way_to_the_standard_one(send, body):
    assert send(body=body).json()["type"] == "drift.blocked"
    assert "template body is not used" in send.log


def test_a_link_that_is_no_web_address_is_left_out(send):
    assert send(link="javascript:{{ name }}").json()["data"]["link"] is None


def test_a_private_ca(world, serving, control_plane):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(control_plane.ca_file, control_plane.ca_file.with_suffix(".key"))
    hook = world.sink(serving(Receiver(tls)))
    world.put(suspended("x"))
    assert "not trusted" in world.run(code=1).err
    world.config["sinks"][0]["ca_file"] = control_plane.ca_file
    world.run()
    assert hook.news() == [("blocked", "x")]


def test_the_proxy_key_is_for_sinks(world, serving, send):
    proxy = serving(Receiver())
    world.config["proxy"] = proxy.origin.replace("//", "//me:CANARY@")
    world.config["sinks"][0]["url"] = "http://hooks.invalid/x"
    world.put(suspended("x"))
    world.run()
    [request] = proxy.requests
    assert request.path == "http://hooks.invalid/x"
    assert base64.b64decode(request.headers["proxy-authorization"][6:]) == b"me:CANARY"
