"""Loopback HTTP receivers. The stand-ins for services enforce those services' documented limits."""

import contextlib
import json
import re
import socket
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    connection: int

    def json(self):
        return json.loads(self.body)


def answer(status, body="", **headers):
    """A behaviour: what to do with one request. `Retry_After=1` sets Retry-After."""

    def respond(handler):
        data = body if isinstance(body, bytes) else body.encode()
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.send_header("Content-Length", str(len(data)))
        handler.end_headers()
        handler.wfile.write(data)

    return respond


def drop(handler):
    handler.close_connection = True
    handler.connection.shutdown(socket.SHUT_RDWR)


def hang(handler):
    handler.server.closing.wait(120)
    drop(handler)


def drip(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b" ")
        handler.wfile.flush()


class Receiver:
    """Takes everything, unless `script` (one behaviour a request) or `always` says otherwise."""

    def __init__(self, tls=None):
        self.requests = []
        self.accepted = []
        self.script = []
        self.always = None
        self.on_request = lambda request: None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.closing = threading.Event()
        self._server.handle_error = lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/hook/CANARY-path?token=CANARY-query"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _handler(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.command, self.path, headers, body, self.client_address[1])
                self.recorded = request
                receiver.requests.append(request)
                behaviour = receiver.script.pop(0) if receiver.script else receiver.always
                behaviour = receiver.on_request(request) or behaviour or receiver.accept(request)
                with contextlib.suppress(OSError):
                    behaviour(self)

            do_GET = do_POST = do_PUT = do_PATCH = serve

            def log_message(self, *_):
                pass

        return Handler

    def accept(self, request):
        self.accepted.append(request)
        return answer(200)

    def take(self):
        """The bodies accepted since the last call."""
        taken, self.accepted = self.accepted, []
        return [request.json() for request in taken]

    def news(self):
        """For webhooks: the type and object name of each event since the last call."""
        return [(e["type"].removeprefix("drift."), e["data"].get("name")) for e in self.take()]


def slack_text(message):
    return "\n".join(map(_block_text, message.get("blocks", ()))) or message["text"]


def _block_text(block):
    return "".join(one["text"] for one in block.get("elements") or [block["text"]])


def _slack_refusal(message):
    blocks = message.get("blocks", [])
    limits = {"header": 150, "section": 3000, "context": 3000}
    if not message.get("text"):
        return "no_text"
    if len(message["text"]) > 4000:
        return "msg_too_long"
    if len(blocks) > 50 or any(not 0 < len(_block_text(b)) <= limits[b["type"]] for b in blocks):
        return "invalid_blocks"
    return "msg_blocks_too_long" if len(slack_text(message)) > 12_000 else None


class SlackWebhook(Receiver):
    BURST = 10

    def __init__(self):
        super().__init__()
        self.is_rate_limited = False
        """Off for tests that play hours in seconds."""
        self._times = {}

    def too_fast(self, bucket="", most=None, seconds=None):
        """By default a channel's limit: one message a second, with a burst."""
        most, seconds, now = most or self.BURST, seconds or self.BURST, time.monotonic()
        if not self.is_rate_limited:
            return False
        times = [then for then in self._times.get(bucket, ()) if now - then < seconds]
        self._times[bucket] = times if len(times) >= most else [*times, now]
        return len(times) >= most

    def accept(self, request):
        if self.too_fast():
            return answer(429, "rate_limited", Retry_After=1)
        if refusal := _slack_refusal(request.json()):
            return answer(400, refusal)
        self.accepted.append(request)
        return answer(200, "ok")

    def texts(self):
        return [slack_text(message) for message in self.take()]


class SlackApi(SlackWebhook):
    TOKEN = "xoxb-CANARY-token"
    MESSAGES_A_MINUTE = 300

    def __init__(self):
        super().__init__()
        self.url = f"{self.origin}/api"
        self.timestamps = []
        self._serials = count(1)
        self.channel_ids = {}
        self.refusals = {}
        """By a channel or a message's timestamp, the error that Slack gives for it."""
        self.reactions = {}
        """By a message's timestamp and a reaction's name, the users."""
        self.scopes = {"chat:write", "reactions:read"}
        self._lock = threading.Lock()

    def accept(self, request):
        with self._lock:
            is_reading = request.path == "/api/reactions.get"
            return self._reactions(request) if is_reading else self._post(request)

    def _reactions(self, request):
        """The method takes a form, and is in tier 3: 50 calls a minute."""
        assert request.headers["content-type"].startswith("application/x-www-form-urlencoded")
        form = dict(parse_qsl(request.body.decode()))
        if self.too_fast("reactions.get", 50, 60):
            return answer(429, '{"ok": false, "error": "ratelimited"}', Retry_After=60)
        refusals = {
            "invalid_auth": request.headers.get("authorization") != f"Bearer {self.TOKEN}",
            "missing_scope": "reactions:read" not in self.scopes,
            "channel_not_found": form["channel"] not in self.channel_ids.values(),
            "message_not_found": form["timestamp"] not in self.timestamps,
            self.refusals.get(form["timestamp"]): form["timestamp"] in self.refusals,
        }
        if refusal := next((word for word, applies in refusals.items() if applies), None):
            return answer(200, json.dumps({"ok": False, "error": refusal}))
        found = self.reactions.get(form["timestamp"], {})
        listed = [{"name": name, "users": who, "count": len(who)} for name, who in found.items()]
        message = {"ts": form["timestamp"]} | ({"reactions": listed} if listed else {})
        return answer(200, json.dumps({"ok": True, "type": "message", "message": message}))

    def _post(self, request):
        message = request.json()
        channel = message.get("channel", "")
        if channel.startswith("#"):
            channel = self.channel_ids.setdefault(channel, f"C{123 + len(self.channel_ids):04}")
        if self.too_fast(channel) or self.too_fast("the workspace", self.MESSAGES_A_MINUTE, 60):
            return answer(429, '{"ok": false, "error": "ratelimited"}', Retry_After=1)
        if request.path != "/api/chat.postMessage":
            refusal = "unknown_method"
        elif request.headers.get("authorization") != f"Bearer {self.TOKEN}":
            refusal = "invalid_auth"
        elif message.get("channel") in self.refusals:
            refusal = self.refusals[message["channel"]]
        elif "thread_ts" in message and message["thread_ts"] not in self.timestamps:
            refusal = "message_not_found"
        else:
            refusal = _slack_refusal(message) if message.get("channel") else "channel_not_found"
        if refusal:
            return answer(200, json.dumps({"ok": False, "error": refusal}))
        self.accepted.append(request)
        self.timestamps.append(f"1780315200.{next(self._serials):05}0")
        return answer(200, json.dumps({"ok": True, "channel": channel, "ts": self.timestamps[-1]}))


class PagerDuty(Receiver):
    ROUTING_KEY = "CANARY".ljust(32, "0")
    EVENTS_A_MINUTE = 120

    def __init__(self):
        super().__init__()
        self.open = {}
        self._times = []

    def accept(self, request):
        event, now = request.json(), time.monotonic()
        payload = event.get("payload", {})
        self._times = [then for then in self._times if now - then < 60]
        if len(self._times) >= self.EVENTS_A_MINUTE:
            return answer(429)
        if event.get("routing_key") != self.ROUTING_KEY:
            return answer(400, "Invalid routing key")
        is_valid = len(request.body) <= 512_000 and 0 < len(event.get("dedup_key", "")) <= 255
        if event["event_action"] == "trigger":
            is_valid &= 0 < len(payload.get("summary", "")) <= 1024 and bool(payload.get("source"))
            is_valid &= bool(
                re.fullmatch("critical|error|warning|info", payload.get("severity", ""))
            )
        if not is_valid:
            return answer(400, '{"status": "invalid event"}')
        self._times.append(now)
        self.accepted.append(request)
        if event["event_action"] == "trigger":
            self.open.setdefault(event["dedup_key"], payload)
        else:
            self.open.pop(event["dedup_key"], None)
        return answer(202, '{"status": "success"}')

    def actions(self):
        return [(e["event_action"], e["dedup_key"].rpartition("/")[2]) for e in self.take()]
