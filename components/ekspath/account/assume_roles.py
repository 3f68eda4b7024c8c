"""Assumes roles in turn with the AWS CLI, then runs `aws eks get-token` as the last one.

A kubeconfig holds this text and runs it with whichever Python 3 is on the PATH. ekspath itself never imports it.
"""

import json
import os
import subprocess
import sys

environment = dict(os.environ)
settings = json.loads(environment.pop("EKSPATH_SIGN_IN"))
first_only = settings["arguments"]
for role in settings["roles"]:
    assume = ["aws", "sts", "assume-role", "--region", settings["region"], "--output", "json", *first_only]
    answer = subprocess.run([*assume, "--cli-input-json", json.dumps(role)], env=environment, stdout=subprocess.PIPE)
    if answer.returncode:
        sys.exit(answer.returncode)
    keys = json.loads(answer.stdout)["Credentials"]
    environment.update(
        AWS_ACCESS_KEY_ID=keys["AccessKeyId"],
        AWS_SECRET_ACCESS_KEY=keys["SecretAccessKey"],
        AWS_SESSION_TOKEN=keys["SessionToken"],
        AWS_SECURITY_TOKEN="",
        AWS_CREDENTIAL_EXPIRATION="",
    )
    first_only = []
sys.exit(subprocess.run(["aws", *sys.argv[1:]], env=environment).returncode)
