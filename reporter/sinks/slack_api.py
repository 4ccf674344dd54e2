"""slack-sdk over our own connection, and what Slack's error words mean."""

import json
import re
from typing import Any
from urllib.request import Request

from slack_sdk.errors import SlackApiError
from slack_sdk.web import WebClient
from slack_sdk.webhook import WebhookClient, WebhookResponse

from reporter.errors import ReporterError, TransientError
from reporter.sinks.base import RejectedError
from reporter.sinks.http import Endpoint, Reply
from reporter.transport.deadline import Deadline
from reporter.transport.retry import is_transient_status, retry_after_seconds

_TRANSIENT = """rollup_error ratelimited rate_limited service_unavailable fatal_error
    request_timeout internal_error"""
_PAYLOAD = """invalid_payload no_text too_many_attachments invalid_blocks invalid_blocks_format
    msg_blocks_too_long msg_too_long"""
_LOST_PARENT = """message_not_found thread_not_found cannot_reply_to_message
    restricted_action_thread_locked restricted_action_non_threadable_channel"""
_DESTINATION = """channel_not_found channel_is_archived action_prohibited not_in_channel is_archived
    posting_to_general_channel_denied restricted_action restricted_action_read_only_channel
    restricted_action_thread_only_channel ekm_access_denied team_not_found no_permission"""
_CREDENTIAL = """invalid_token no_service no_service_id no_active_hooks no_team team_disabled
    not_authed token_revoked token_expired account_inactive missing_scope invalid_auth"""
_ERROR_WORD = re.compile(r"[a-z]{2,20}(?:_[a-z0-9]{1,20}){1,6}|accesslimited")
# The SDK is never given the real address or token, so it cannot log or raise them.
_PLACEHOLDER = "https://slack.invalid/"


class LostParentError(ReporterError):
    pass


class ChannelError(ReporterError):
    def __init__(self, word: str) -> None:
        super().__init__(
            f"Slack answered {word}; check that the channel exists and the app may post there"
        )
        self.word = word


class _Carrier:
    """Stands in for the SDK's urlopen, which follows a redirect as a GET and reports success."""

    def __init__(self, endpoint: Endpoint, deadline: Deadline) -> None:
        self._endpoint = endpoint
        self._deadline = deadline
        self.reply: Reply

    def carry(self, request: Request) -> str:
        assert isinstance(request.data, bytes)
        content_type = {"Content-Type": request.get_header("Content-type", "application/json")}
        self.reply = self._endpoint.request(request.data, self._deadline, content_type)
        return self.reply.body.decode(errors="replace")


class _WebhookClient(WebhookClient):
    carrier: _Carrier

    def _perform_http_request_internal(self, url: str, req: Request) -> WebhookResponse:
        body = self.carrier.carry(req)
        return WebhookResponse(
            url=url, status_code=self.carrier.reply.status, body=body, headers={}
        )


class _WebClient(WebClient):
    carrier: _Carrier

    def _perform_urllib_http_request_internal(self, url: str, req: Request) -> dict[str, Any]:
        body = self.carrier.carry(req)
        try:
            is_object = isinstance(json.loads(body), dict)
        except ValueError:
            is_object = False
        status = self.carrier.reply.status
        return {"status": status, "headers": {}, "body": body if is_object else "{}"}


def post_to_webhook(endpoint: Endpoint, message: dict[str, Any], deadline: Deadline) -> str | None:
    client = _WebhookClient(_PLACEHOLDER, retry_handlers=[])
    client.carrier = _Carrier(endpoint, deadline)
    response = client.send_dict(message)
    if response.status_code != 200 or response.body.strip() != "ok":
        raise _failure(client.carrier.reply, response.body.strip())
    return None  # An incoming webhook does not say where its message went.


def post_as_bot(endpoint: Endpoint, message: dict[str, Any], deadline: Deadline) -> str | None:
    """Returns the channel id and timestamp that replies need."""
    client = _WebClient(base_url=_PLACEHOLDER, retry_handlers=[])
    client.carrier = _Carrier(endpoint, deadline)
    try:
        response = client.chat_postMessage(**message)
    except SlackApiError as error:
        raise _failure(client.carrier.reply, str(error.response.get("error"))) from None
    thread = f"{response.get('channel')} {response.get('ts')}"
    return thread if re.fullmatch(r"\w{1,32} [0-9.]{1,32}", thread) else None


def reactors(endpoint: Endpoint, thread: str, reaction: str, deadline: Deadline) -> list[str]:
    """Needs the scope reactions:read. A message that is gone has no reactions."""
    client = _WebClient(base_url=_PLACEHOLDER, retry_handlers=[])
    client.carrier = _Carrier(endpoint, deadline)
    channel, _, timestamp = thread.partition(" ")
    try:
        message: dict[str, Any] = client.reactions_get(
            channel=channel, timestamp=timestamp, full=True
        )["message"]
    except SlackApiError as error:
        failure = _failure(client.carrier.reply, str(error.response.get("error")))
        if isinstance(failure, LostParentError):
            return []
        raise failure from None
    # A skin tone follows the name, as in +1::skin-tone-2.
    found = (one for one in message.get("reactions", ()) if one["name"].split("::")[0] == reaction)
    return [user for one in found for user in one["users"] if re.fullmatch(r"[A-Z0-9]{1,32}", user)]


def _failure(reply: Reply, word: str) -> ReporterError:
    said = f"Slack answered {word}"
    if word in _TRANSIENT.split():
        wait = retry_after_seconds(reply.headers.get("Retry-After"))
        return TransientError(said, retry_after=wait, may_have_arrived=word == "fatal_error")
    if word in _PAYLOAD.split():
        return RejectedError(said)
    if word in _LOST_PARENT.split():
        return LostParentError(said)
    if word in _DESTINATION.split():
        return ChannelError(word)
    if word in _CREDENTIAL.split():
        return ReporterError(f"{said}; the webhook URL or token needs replacing")
    # Slack has many more words than these. Only text of their shape is repeated.
    word = word if _ERROR_WORD.fullmatch(word) else ""
    if word and not is_transient_status(reply.status):
        return ReporterError(said)
    try:
        reply.check(word)
    except RejectedError as error:
        # Only Slack's own word shows that the message is at fault. Otherwise keep it.
        return ReporterError(str(error))
    except ReporterError as error:
        return error
    return ReporterError(f"{reply.peer} did not answer as Slack does; check the URL")
