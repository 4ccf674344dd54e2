"""Reaches an EKS cluster with the caller's IAM identity, without a kubeconfig."""

import base64
from typing import Any

from reporter.cluster.api import CREDENTIAL_SECONDS
from reporter.cluster.target import Target
from reporter.transport import aws
from reporter.transport.deadline import Deadline


def eks_target(name: str) -> Target:
    aws.require_sdk()

    def configure(configuration: Any) -> None:
        eks = aws.Service("eks")
        reply = eks.call(lambda c: c.describe_cluster(name=name), Deadline(CREDENTIAL_SECONDS))
        configuration.host = reply["cluster"]["endpoint"].rstrip("/")
        authority = reply["cluster"]["certificateAuthority"]["data"]
        configuration.ca_cert_data = base64.b64decode(authority).decode()
        token = aws.eks_token(name, eks.client.meta.region_name)
        configuration.api_key["BearerToken"] = f"Bearer {token}"

    return Target(configure, context=name)
