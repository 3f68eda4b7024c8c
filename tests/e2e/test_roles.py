"""A deployer at the end of a chain of roles, and roles with fixed names. The tests run in order on one cluster."""

import json

import pytest

from tests.e2e.day_two import IAM, TWO_ZONES, Deployment, changed, group, step_of
from tests.e2e.least_privilege import assert_no_credentials
from tests.stacks import patched

CALLER, HUB, DEPLOYER = f"{IAM}:user/someones-laptop", f"{IAM}:role/hub", f"{IAM}:role/deployer"
CHAIN = [
    {"roleArn": HUB, "sessionName": "first", "tags": {"team_name": "platform"}, "sourceIdentity": "ann"},
    {"roleArn": DEPLOYER, "sessionName": "second", "externalId": "hush-id"},
]


def trust(principal, **conditions):
    statement = {
        "Effect": "Allow",
        "Principal": {"AWS": principal},
        "Action": ["sts:AssumeRole", "sts:TagSession", "sts:SetSourceIdentity"],
        "Condition": {"StringEquals": {f"sts:{key}": value for key, value in conditions.items()}},
    }
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


@pytest.fixture(scope="module")
def caller(project):
    keys, iam = project.sandbox.control.credentials(CALLER), project.sandbox.client("iam")
    iam.create_role(RoleName="hub", AssumeRolePolicyDocument=trust(CALLER, RoleSessionName="first"))
    iam.create_role(RoleName="deployer", AssumeRolePolicyDocument=trust(HUB, ExternalId="hush-id"))
    return keys


@pytest.fixture(scope="module")
def live(project, caller):
    spec = {
        "network": TWO_ZONES,
        "access": {"admins": [DEPLOYER]},
        "nodeGroups": {"system": group()},
        "nodeRoles": {"managed": {"name": "nodes"}},
    }
    deployment = Deployment(project, patched(spec))
    deployment.settings = {"aws:assumeRoles": CHAIN}
    deployment.up(env=caller.env)
    return deployment


def who_signs_in(live, env):
    """The user name that kubectl gets with the Kubernetes provider's own kubeconfig."""
    resources = live.stack.state("--show-secrets")["resources"]
    (provider,) = (each for each in resources if each["type"] == "pulumi:providers:kubernetes")
    file = live.stack.project.directory / "provider.kubeconfig"
    file.write_text(json.loads(provider["inputs"]["kubeconfig"]["plaintext"]))
    command = ("kubectl", "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
    return live.sandbox.run(*command, env=env | {"KUBECONFIG": str(file)}).stdout


def test_the_last_role_signs_in_under_its_session_name_and_leaves_no_trace(live, caller):
    assert who_signs_in(live, caller.env) == "arn:aws:sts::123456789012:assumed-role/deployer/second"
    state = live.stack.state("--show-secrets")
    assert_no_credentials(state)
    kubeconfigs = [
        each["inputs"]["kubeconfig"] for each in state["resources"] if "kubeconfig" in each.get("inputs", {})
    ]
    assert len(kubeconfigs) == 2  # The provider's, and the clean-up's.
    for trace in ("someones-laptop", caller.secret_access_key, str(live.stack.project.directory), ".venv"):
        assert trace not in json.dumps(kubeconfigs)
    assert live.preview(None, "--refresh", env=caller.env).changes == []


def test_a_renamed_role_outlives_its_nodes_and_a_taken_name_is_refused(live, caller):
    live.settings = {"aws:assumeRoles": CHAIN, "aws:accessKey": caller.access_key_id}
    live.settings |= {"aws:secretKey": caller.secret_access_key}
    assert ("role-name-taken", "nodeRoles.managed.name") in live.refused({"nodeRoles": {"managed": {"name": "HUB"}}})

    edit = {"nodeRoles": {"managed": {"name": "workers"}}}
    result = live.up(edit)
    assert ("create-replacement", "Role", "eks-managed") in changed(result)
    old_group = step_of(result, "delete-replaced", "NodeGroup", "eks-system")
    assert step_of(result, "create-replacement", "NodeGroup", "eks-system").finished < old_group.started
    assert old_group.finished < step_of(result, "delete-replaced", "Role", "eks-managed").started
    assert live.managed_groups()["system"]["nodeRole"] == f"{IAM}:role/workers"


def test_the_providers_keys_sign_in_past_a_stale_session(live):
    stale = {"AWS_SESSION_TOKEN": "stale", "AWS_CREDENTIAL_EXPIRATION": "2020-01-01T00:00:00Z"}
    assert who_signs_in(live, stale).endswith("/deployer/second")


def test_auto_mode_goes_on_as_soon_as_the_deployer_is_admitted(project):
    spec = patched({"name": "automatic", "network": TWO_ZONES, "autoMode": True, "nodeGroups": None})
    result = Deployment(project, spec, "automatic").up()
    assert ("create", "ConfigMap", "eks") in changed(result)
    assert "still cannot write" not in result.output
