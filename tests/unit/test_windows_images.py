"""A Windows group while AWS publishes new images and withdraws old ones."""

import json

import pytest

from ekspath.testing import FakeAccount, deploy, review
from tests.stacks import patched
from tests.unit.cases.parts import extra


def windows(**options):
    return patched(extra(os="windows-2022", **options))


def publish(account, day):
    parameter = {"value": json.dumps({"release_version": f"1.36-{day}"})}
    account.answers["getParameter"] = lambda given: parameter if given["name"].endswith("Optimized-1.36") else {}


def about_images(stack, account):
    return {each.code: each for each in review(stack, account).findings if each.code.startswith("image-")}


@pytest.mark.parametrize("kind", ["managed", "self-managed"])
def test_a_group_is_warned_before_its_image_goes_and_told_what_to_write_after(kind):
    account = FakeAccount()
    deploy(windows(kind=kind), account)
    publish(account, "2026.08.11")
    assert about_images(windows(kind=kind), account).keys() == {"image-newer"}

    publish(account, "2026.09.08")
    assert "private around 2026-11-07" in about_images(windows(kind=kind), account)["image-expires"].message

    account.answers["getAmi"] = lambda given: None if "2026.07.10" in str(given) else {}
    gone = about_images(windows(kind=kind), account)["image-expires"]
    assert "has made 1.36-2026.07.10 private" in gone.message
    assert gone.fix == "write `image: {release: 1.36-2026.09.08}`."
    assert about_images(windows(kind=kind, size=3), account)["image-gone"].fix == gone.fix
    assert about_images(windows(kind=kind, size=3, image={"release": "1.36-2026.09.08"}), account) == {}


def test_a_parameter_without_a_release_falls_back_on_the_images_name():
    answers = {"getParameter": lambda given: {"value": "{}"} if given["name"].endswith("Optimized-1.36") else {}}
    assert about_images(windows(), FakeAccount(answers=answers)).keys() == {"image-unavailable"}

    answers["getAmi"] = {"name": "Windows_Server-2022-English-Core-EKS_Optimized-1.36-2026.12.16"}
    group = deploy(windows(), FakeAccount(answers=answers), preview=True).one("NodeGroup", "extra")
    assert group.inputs["releaseVersion"] == "1.36-2026.12.16"
