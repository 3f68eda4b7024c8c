"""Endpoint services go by the names that the region has for them, and only Elastic IPs count as such."""

import pytest

from ekspath.testing import FakeAccount, deploy, review
from tests.stacks import BASE, patched
from tests.unit.cases.parts import verdict


def private(region, partition):
    network = {"zones": [f"{region}a", f"{region}b"], "egress": "endpoints", "endpoints": ["lambda"]}
    return patched(
        {"network": network, "access": {"admins": [f"arn:{partition}:iam::123456789012:role/platform-admin"]}}
    )


def offering(region, prefix, prefixed, lacking=()):
    def answer(given):
        start, _, service = given["serviceName"].partition(f".{region}.")
        return {} if service not in lacking and start == (prefix if service in prefixed else "com.amazonaws") else None

    return FakeAccount(region=region, answers={"getVpcEndpointService": answer})


def names(stack):
    return {each.name.removeprefix("eks-"): each.inputs["serviceName"] for each in stack.all("VpcEndpoint")}


@pytest.mark.parametrize(
    ("region", "partition", "prefix"),
    [("cn-north-1", "aws-cn", "cn.com.amazonaws"), ("us-isof-south-1", "aws-iso-f", "gov.ic.hci.csp")],
)
def test_each_name_is_looked_up_and_a_deployed_one_is_kept(region, partition, prefix):
    stack, account = private(region, partition), offering(region, prefix, {"lambda", "ecr.api"})
    found = names(deploy(stack, account))
    assert found["lambda"] == f"{prefix}.{region}.lambda"
    assert found["ecr.api"] == f"{prefix}.{region}.ecr.api"
    assert found["sts"] == f"com.amazonaws.{region}.sts"
    assert found["s3"] == f"com.amazonaws.{region}.s3"

    account.answers = offering(region, prefix, {"sts"}).answers
    assert names(deploy(stack, account)) == found


def test_an_endpoint_that_the_stack_needs_and_the_region_lacks_is_refused():
    account = offering("cn-north-1", "cn.com.amazonaws", (), lacking={"eks-auth", "sqs"})
    (finding,) = review(private("cn-north-1", "aws-cn"), account).findings
    assert verdict([finding]) == ["endpoint-needed network.egress"]
    assert "endpoints for eks-auth, and" in finding.message


@pytest.mark.parametrize(("own", "expected"), [("ab", []), ("abc", ["quota-exceeded network.egress"])])
def test_load_balancers_addresses_are_no_part_of_the_quota(own, expected):
    answers = {
        "getNetworkInterfaces": {"ids": ["eni-1", "eni-2"]},
        "getEips": lambda given: {"allocationIds": list("wxyz" if given.get("filters") else f"{own}wxyz")},
    }
    assert verdict(review(BASE, FakeAccount(answers=answers)).findings) == expected
