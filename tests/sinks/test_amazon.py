import json

import pytest

from tests.support.objects import kustomization, suspended
from tests.support.receiver import Receiver


def drain(sqs, url):
    messages = sqs.receive_message(
        QueueUrl=url, MaxNumberOfMessages=10, MessageSystemAttributeNames=["All"]
    )
    return messages.get("Messages", [])


@pytest.mark.parametrize("suffix", ["", ".fifo"])
@pytest.mark.parametrize("through_sns", [False, True])
def test_events_arrive_in_order(world, aws, suffix, through_sns):
    sqs, sns = aws("sqs"), aws("sns")
    fifo = {"FifoQueue": "true"} if suffix else {}
    url = sqs.create_queue(QueueName=f"drift{suffix}", Attributes=fifo)["QueueUrl"]
    sink = {"type": "sqs", "queue_url": url}
    if through_sns:
        fifo = {"FifoTopic": "true"} if suffix else {}
        topic = sns.create_topic(Name=f"drift{suffix}", Attributes=fifo)["TopicArn"]
        queue = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=queue["QueueArn"])
        sink = {"type": "sns", "topic_arn": topic}
    world.config["sinks"] = [sink | {"events": ["blocked", "resolved"]}]
    for step in (suspended("x" * 200), kustomization("x" * 200)):
        world.put(step)
        world.run()
    messages = drain(sqs, url)
    bodies = [json.loads(message["Body"]) for message in messages]
    if through_sns:
        # moto takes subjects that SNS itself refuses.
        assert all(len(one["Subject"]) < 100 and one["Subject"].isprintable() for one in bodies)
        bodies = [json.loads(one["Message"]) for one in bodies]
    assert [body["type"] for body in bodies] == ["drift.blocked", "drift.resolved"]
    if suffix:
        attributes = [message["Attributes"] for message in messages]
        assert [one["MessageDeduplicationId"] for one in attributes] == [
            one["id"] for one in bodies
        ]
        assert len({one["MessageGroupId"] for one in attributes}) == 1


def test_a_secret_from_aws_that_fails_stops_only_its_own_sink(world, aws, hook, serving):
    other = serving(Receiver())
    secret = {"aws_secret": "drift", "key": "url"}
    world.config["sinks"].append({"type": "webhook", "url": secret})
    world.put(suspended("x"))
    assert "ResourceNotFoundException" in world.run(code=1).err
    assert hook.news() == [("blocked", "x")]
    aws("secretsmanager").create_secret(Name="drift", SecretString=json.dumps({"url": other.url}))
    world.run()
    assert (hook.news(), other.news()) == ([], [("blocked", "x")])
