"""The Kubernetes provider signs in as the AWS provider does. tests/e2e/test_roles.py runs these commands."""

import asyncio
import json
from unittest import mock

import pytest

from ekspath.account import admission
from ekspath.kube.api import KubeError
from ekspath.testing import deploy, review
from tests.stacks import ADMIN, BASE
from tests.unit.cases.parts import IAM, verdict

GET_TOKEN = ["eks", "get-token", "--cluster-name", "demo", "--region", "us-east-1", "--output", "json"]


def sign_in(**settings):
    """The command line, its variables, and whether the kubeconfig is secret."""
    stack = deploy(BASE, config={f"aws:{key}": value for key, value in settings.items()})
    provider = stack.one("pulumi:providers:kubernetes")
    command = json.loads(provider.inputs["kubeconfig"])["users"][0]["user"]["exec"]
    variables = {each["name"]: each["value"] for each in command.get("env", ())}
    return [command["command"], *command["args"]], variables, "kubeconfig" in provider.secret_inputs


def test_one_plain_role_needs_only_the_aws_cli():
    line = ["aws", *GET_TOKEN, "--profile", "ops", "--role-arn", ADMIN]
    assert sign_in(profile="ops", assumeRoles=[{"roleArn": ADMIN, "duration": "1h"}]) == (line, {}, False)


def test_each_role_of_a_chain_keeps_its_session_and_its_external_id():
    hub = {"roleArn": f"{IAM}:role/hub", "tags": {"cost_centre": 7}, "transitiveTagKeys": ["cost_centre"]}
    last = {"roleArn": ADMIN, "externalId": 4711, "sessionName": "ci", "sourceIdentity": "ann"}
    line, variables, secret = sign_in(profile="ops", assumeRoles=[hub, last])
    assert [*line[:3], *line[4:]] == ["python3", "-I", "-c", *GET_TOKEN]
    assert json.loads(variables["EKSPATH_SIGN_IN"]) == {
        "arguments": ["--profile", "ops"],
        "region": "us-east-1",
        "roles": [
            {
                "RoleArn": f"{IAM}:role/hub",
                "RoleSessionName": "EKSGetTokenAuth",
                "Tags": [{"Key": "cost_centre", "Value": "7"}],
                "TransitiveTagKeys": ["cost_centre"],
            },
            {"RoleArn": ADMIN, "RoleSessionName": "ci", "ExternalId": "4711", "SourceIdentity": "ann"},
        ],
    }
    assert secret


def test_the_providers_keys_inherit_no_session_token():
    _, variables, _ = sign_in(accessKey="id", secretKey="hunter3")
    assert variables["AWS_SESSION_TOKEN"] == variables["AWS_SECURITY_TOKEN"] == ""


def test_a_web_identity_keeps_its_session_name_and_wins_over_inherited_keys():
    web = {"roleArn": ADMIN, "webIdentityTokenFile": "token", "sessionName": "ci"}
    _, variables, _ = sign_in(assumeRoleWithWebIdentity=web)
    assert (variables["AWS_ROLE_SESSION_NAME"], variables["AWS_ACCESS_KEY_ID"]) == ("ci", "")


def test_a_web_identity_token_as_text_is_refused():
    settings = {"aws:assumeRoleWithWebIdentity": {"roleArn": ADMIN, "webIdentityToken": "text"}}
    assert verdict(review(BASE, config=settings).findings) == ["token-identity access.mode"]


@pytest.mark.parametrize(("limit", "admitted", "attempts"), [(60, True, 3), (0, False, 1)])
def test_the_wait_for_access_outlasts_refusals_and_has_a_limit(monkeypatch, limit, admitted, attempts):
    answers = [KubeError("Unauthorized", 401), False, True]
    monkeypatch.setattr(admission, "Api", lambda *_: mock.Mock(may=mock.Mock(side_effect=answers)))
    monkeypatch.setattr(admission, "LIMIT_SECONDS", limit)
    monkeypatch.setattr(admission, "INTERVAL_SECONDS", 0)
    aws = mock.Mock(ask_again=mock.AsyncMock(return_value={"token": "fake"}))
    assert asyncio.run(admission.is_admitted_in_time(aws, "demo", "https://127.0.0.1", "")) is admitted
    assert aws.ask_again.await_count == attempts
