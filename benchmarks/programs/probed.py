"""The real program, which also writes down how long its review took and how much memory it used."""

import atexit
import json
import os
import resource
import time
from pathlib import Path

import pulumi_aws as aws

from ekspath import EksCluster, read_stack, tune_process
from ekspath.account.live import Owner
from ekspath.resources.review import Review
from ekspath.resources.startup import load_sdk

tune_process()
# Any program has to wait for the provider to start and for its SDK to load.
aws.get_partition()
load_sdk(kubernetes=True)
began = time.perf_counter()
stack = read_stack()
Review(stack, Owner(network="eks", cluster="eks", groups="eks"), None)
review_seconds = time.perf_counter() - began
EksCluster("eks", stack)


@atexit.register
def write_probe() -> None:
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    Path(os.environ["PROBE"]).write_text(json.dumps({"seconds": review_seconds, "megabytes": megabytes}))
