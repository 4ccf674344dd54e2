"""boto3 under our own retry policy and deadline, with errors that quote nothing."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from reporter.errors import ReporterError, TransientError, missing_extra
from reporter.transport.deadline import Deadline
from reporter.transport.no_proxy import respell_for_libraries
from reporter.transport.retry import raise_if_transient, with_retries

T = TypeVar("T")

CALL_SECONDS = 20
CONNECT_SECONDS = 5
CONNECTIONS = 16
_CODE = re.compile(r"[A-Za-z0-9.]{1,64}")


class AwsError(ReporterError):
    def __init__(self, message: str, code: str, status: int) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


def require_sdk() -> Any:
    try:
        import boto3
    except ImportError:
        raise missing_extra("AWS support", "aws") from None
    return boto3


class Service:
    def __init__(
        self, name: str, *, region: str | None = None, timeout: float = CALL_SECONDS
    ) -> None:
        boto3 = require_sdk()
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, NoRegionError

        respell_for_libraries()
        self._name = f"AWS {name}"
        self._timeout = timeout
        config = Config(
            connect_timeout=CONNECT_SECONDS,
            read_timeout=timeout,
            retries={"total_max_attempts": 1},
            max_pool_connections=CONNECTIONS,
        )
        try:
            self.client = boto3.Session().client(name, region_name=region, config=config)
        except NoRegionError:
            raise ReporterError(f"{self._name} has no region; set AWS_DEFAULT_REGION") from None
        except (BotoCoreError, ValueError) as error:
            raise ReporterError(f"{self._name} cannot be set up: {type(error).__name__}") from None
        self.client.meta.events.register("before-parse", self._check_status)

    def _check_status(self, response_dict: dict[str, Any], **_: object) -> None:
        """Before botocore's parser, which fails on what a proxy or load balancer answers."""
        status, headers = response_dict["status_code"], response_dict["headers"]
        raise_if_transient(f"{self._name} answered HTTP {status}", status, headers)

    def attempt(self, work: Callable[[Any], T], deadline: Deadline) -> T:
        from botocore import exceptions, parsers

        try:
            return deadline.call(lambda: work(self.client), timeout=self._timeout, peer=self._name)
        except exceptions.ClientError as error:
            raise self._refusal(error.response) from None
        except exceptions.NoCredentialsError:
            raise ReporterError(f"{self._name}: no credentials were found") from None
        except exceptions.ConnectionError:
            raise TransientError(f"cannot connect to {self._name}") from None
        except (exceptions.HTTPClientError, exceptions.IncompleteReadError):
            raise TransientError(f"{self._name} gave no answer", may_have_arrived=True) from None
        except (exceptions.BotoCoreError, parsers.ResponseParserError) as error:
            raise ReporterError(f"{self._name}: {type(error).__name__}") from None

    def call(self, work: Callable[[Any], T], deadline: Deadline) -> T:
        return with_retries(lambda: self.attempt(work, deadline), deadline)

    def _refusal(self, response: dict[str, Any]) -> ReporterError:
        status = response["ResponseMetadata"]["HTTPStatusCode"]
        code = str(response.get("Error", {}).get("Code"))
        code = code if _CODE.fullmatch(code) else "an error"
        message = f"{self._name} answered {code} (HTTP {status})"
        if "Throttl" in code or code == "RequestTimeout":
            return TransientError(message, status=status)
        return AwsError(message, code, status)


def region_in(arn: str) -> str | None:
    parts = arn.split(":")
    return parts[3] if parts[0] == "arn" and len(parts) > 3 else None


def read_secret(secret_id: str, json_key: str | None, deadline: Deadline) -> str:
    service = Service("secretsmanager", region=region_in(secret_id))
    reply = service.call(lambda client: client.get_secret_value(SecretId=secret_id), deadline)
    try:
        text: str = reply.get("SecretString") or reply["SecretBinary"].decode()
        return text if json_key is None else str(json.loads(text)[json_key])
    except (KeyError, TypeError, ValueError):
        raise ReporterError("the AWS secret is not text, or not JSON with that key") from None


def eks_token(cluster: str, region: str | None) -> str:
    """A presigned STS call that names the cluster. It is signed offline, and lasts 15 minutes."""

    def name_cluster(request: Any, **_: object) -> None:
        request.headers["x-k8s-aws-id"] = cluster

    client = Service("sts", region=region).client
    client.meta.events.register("before-sign.sts.GetCallerIdentity", name_cluster)
    url = client.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
    return "k8s-aws-v1." + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")
