"""Reaches an EKS cluster with the caller's IAM identity, without a kubeconfig."""

import base64

from reporter.cluster.api import CREDENTIAL_SECONDS
from reporter.cluster.target import Access, Target
from reporter.transport import aws
from reporter.transport.connections import proxy_from_environment, tls_context
from reporter.transport.deadline import Deadline


def eks_target(name: str) -> Target:
    aws.require_sdk()

    def log_in() -> Access:
        eks = aws.Service("eks")
        reply = eks.call(lambda c: c.describe_cluster(name=name), Deadline(CREDENTIAL_SECONDS))
        url = reply["cluster"]["endpoint"].rstrip("/")
        authority = base64.b64decode(reply["cluster"]["certificateAuthority"]["data"]).decode()
        token = aws.eks_token(name, eks.client.meta.region_name)
        proxy = proxy_from_environment(url, but_loopback=True)
        return Access(url, tls_context(ca_data=authority), lambda: f"Bearer {token}", proxy)

    return Target(log_in, context=name)
