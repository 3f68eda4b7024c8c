"""A queue's URL. AWS's is `https://sqs.REGION.amazonaws.com/ACCOUNT/NAME`, and the provider imports no other form."""

from ekspath_sandbox.cloud.calls import Call, handles
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.documents import Json


def _url(call: Call, given: str) -> str:
    """The domain differs from AWS's, so that a client that connects to the URL itself stays on this machine."""
    return f"https://sqs.{call.region}.localhost/{ACCOUNT}/{given.rpartition('/')[2]}"


@handles("sqs", "CreateQueue", "GetQueueUrl")
def _one_url(call: Call) -> Json:
    return {"QueueUrl": _url(call, call.proceed()["QueueUrl"])}


@handles("sqs", "ListQueues")
def _all_urls(call: Call) -> Json:
    answer = call.proceed()
    return answer | {"QueueUrls": [_url(call, each) for each in answer.get("QueueUrls") or ()]}
