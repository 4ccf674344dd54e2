"""The SAM template is valid, and grants the handler what it calls and no more."""

import base64
import json
import pkgutil
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import boto3
import pytest
from botocore.client import BaseClient
from cfnlint.decode import cfn_yaml
from moto import mock_aws
from moto.eks.models import eks_backends

from tests.support.objects import blocked_app
from tests.support.receiver import SlackWebhook
from tests.support.tools import ROOT

PATH = ROOT / "deploy" / "lambda" / "template.yaml"
TEMPLATE = json.loads(json.dumps(cfn_yaml.load(PATH)))
ACCOUNT, REGION = "123456789012", "eu-west-1"
REQUIRED = {"EksCluster": "prod-eu", "StateBucket": "states"}
NO_VALUE = object()


class Stack:
    """Evaluates the few CloudFormation functions that the template uses."""

    def __init__(self, **parameters):
        self._values = {name: one.get("Default") for name, one in TEMPLATE["Parameters"].items()}
        self._values |= {"AWS::Partition": "aws", "AWS::Region": REGION, "AWS::AccountId": ACCOUNT}
        self._values |= {"AWS::NoValue": NO_VALUE, "Logs": "logs"} | REQUIRED | parameters
        for name, value in parameters.items():
            assert re.fullmatch(TEMPLATE["Parameters"][name].get("AllowedPattern", ".*"), value)
        resources = self._resolved(TEMPLATE["Resources"])
        self.function = resources["Function"]["Properties"]
        (policy,) = resources["Role"]["Properties"]["Policies"]
        self.grants = {
            (action, statement["Resource"])
            for statement in policy["PolicyDocument"]["Statement"]
            for action in statement["Action"]
            if statement["Effect"] == "Allow"
        }

    def _resolved(self, node):
        match node:
            case {"Ref": name}:
                return self._values[name]
            case {"Fn::GetAtt": parts}:
                return ".".join(parts)
            case {"Fn::Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda found: self._values[found[1]], text)
            case {"Fn::If": [condition, then, otherwise]}:
                holds = self._resolved(TEMPLATE["Conditions"][condition])
                return self._resolved(then if holds else otherwise)
            case {"Fn::Not": [inner]}:
                return not self._resolved(inner)
            case {"Fn::Equals": [left, right]}:
                return self._resolved(left) == self._resolved(right)
            case {"Fn::Join": [separator, items]}:
                return separator.join(self._resolved(items).split(","))
            case dict():
                return {key: self._resolved(item) for key, item in node.items()}
            case list():
                return [item for item in map(self._resolved, node) if item is not NO_VALUE]
        return node


def test_cfn_lint_accepts_the_template():
    command = [Path(sys.executable).with_name("cfn-lint"), "--template", PATH, "--include-checks=I"]
    # These three would start to fail by the calendar, as the runtime ages.
    command += ["--ignore-checks", "W2531", "E2531", "E2533"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def test_the_build_refuses_any_python_but_that_of_the_runtime():
    command = ["env", "PYTHON=false", PATH.with_name("build.sh")]
    result = subprocess.run(command, capture_output=True, text=True)
    version = Stack().function["Runtime"].removeprefix("python")
    assert result.returncode == 2
    assert f"Python {version} is needed" in result.stderr


def test_optional_grants_come_only_with_their_parameters():
    plain = Stack().grants
    assert not any("*" in action + resource for action, resource in plain)
    topic, queue = (f"arn:aws:{service}:{REGION}:{ACCOUNT}:drift" for service in ("sns", "sqs"))
    added = Stack(TopicArn=topic, QueueArn=queue).grants - plain
    assert added == {("sns:Publish", topic), ("sqs:SendMessage", queue)}
    added = Stack(SubnetIds="subnet-1", SecurityGroupIds="sg-1").grants - plain
    assert {action.partition(":")[0] for action, _ in added} == {"ec2"}


@pytest.fixture
def account(monkeypatch, cluster):
    """A mock account whose EKS cluster is the test API server."""
    monkeypatch.setenv("AWS_DEFAULT_REGION", REGION)
    # Only EKS itself can verify a presigned token.
    monkeypatch.setattr("reporter.transport.aws.eks_token", lambda *_: cluster.admin_token)
    with mock_aws():
        role = f"arn:aws:iam::{ACCOUNT}:role/eks"
        boto3.client("eks").create_cluster(name="prod-eu", roleArn=role, resourcesVpcConfig={})
        eks = eks_backends[ACCOUNT][REGION].clusters["prod-eu"]
        eks.endpoint = cluster.url
        eks.certificate_authority = {
            "data": base64.b64encode(cluster.ca_file.read_bytes()).decode()
        }
        assert boto3.client("eks").describe_cluster(name="prod-eu")["cluster"]["endpoint"] == (
            cluster.url
        )
        location = {"LocationConstraint": REGION}
        boto3.client("s3").create_bucket(Bucket="states", CreateBucketConfiguration=location)
        yield


def record_calls(monkeypatch):
    calls, make_call = set(), BaseClient._make_api_call
    resources = {
        "eks": f"arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{{name}}",
        "s3": "arn:aws:s3:::{Bucket}/{Key}",
        "secretsmanager": "{SecretId}",
    }

    def record(client, operation, arguments):
        service = client.meta.service_model.service_name
        calls.add((f"{service}:{operation}", resources[service].format(**arguments)))
        return make_call(client, operation, arguments)

    monkeypatch.setattr(BaseClient, "_make_api_call", record)
    return calls


@pytest.mark.usefixtures("account")
def test_the_function_as_configured_alerts_and_uses_every_grant(cluster, serving, monkeypatch):
    slack = serving(SlackWebhook())
    cluster.create(blocked_app("billing"))
    secret = boto3.client("secretsmanager").create_secret(Name="slack", SecretString=slack.url)
    boto3.client("s3").put_object(Bucket="states", Key="drift-reporter/prod-eu", Body=b"damaged")
    stack = Stack(SecretArn=secret["ARN"])
    for name, value in stack.function["Environment"]["Variables"].items():
        monkeypatch.setenv(name, value)
    calls = record_calls(monkeypatch)

    context = SimpleNamespace(get_remaining_time_in_millis=lambda: stack.function["Timeout"] * 1000)
    pkgutil.resolve_name(stack.function["Handler"])({}, context)

    (alert,) = slack.texts()
    assert "prod-eu" in alert
    assert "argocd/billing" in alert
    used_by_aws_itself = {
        ("logs:CreateLogStream", "Logs.Arn"),
        ("logs:PutLogEvents", "Logs.Arn"),
        ("s3:ListBucket", "arn:aws:s3:::states"),
    }
    assert calls == stack.grants - used_by_aws_itself
