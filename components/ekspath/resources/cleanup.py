"""Empties the cluster at the start of a destroy, which runs no program.

The state names `CleanupProvider` by its import path and holds its inputs, so both are stored format. Every preview
imports this module in a second process, so what only a delete needs is imported there.
"""

import os
import sys
from typing import Any

import pulumi
from pulumi import dynamic

SKIP = "EKSPATH_SKIP_CLEANUP"


class DestroyStoppedError(Exception):
    """Pulumi keeps all that the clean-up depends on."""


class CleanupProvider(dynamic.ResourceProvider):
    """It has no `diff`, so Pulumi updates it in place whatever changes."""

    serialize_as_secret_always = False

    def create(self, props: dict[str, Any]) -> dynamic.CreateResult:
        return dynamic.CreateResult("cleanup", props)

    def update(self, _id: str, _olds: dict[str, Any], _news: dict[str, Any]) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(_news)

    def delete(self, _id: str, _props: dict[str, Any]) -> None:
        try:
            _clean_up(_props)
        except DestroyStoppedError as error:
            sys.tracebacklimit = 0  # Pulumi's host prints each error as a traceback.
            raise error from None


class Cleanup(dynamic.Resource, module="ekspath", name="Cleanup"):
    def __init__(
        self, name: str, kubeconfig: pulumi.Input[str] | None, protected: bool, opts: pulumi.ResourceOptions
    ) -> None:
        super().__init__(CleanupProvider(), name, {"kubeconfig": kubeconfig, "deletionProtection": protected}, opts)


def _clean_up(inputs: dict[str, Any]) -> None:
    from ekspath.resources.engine_command import destroys_everything, engine_arguments

    # A replacement, a targeted destroy or an edit of the program deletes this resource too, and keeps the cluster.
    if not destroys_everything(engine_arguments(), os.environ):
        print(
            "This does not look like a `pulumi destroy` of the whole stack, so ekspath deleted nothing in Kubernetes."
        )
        return
    if os.environ.get(SKIP, "").lower() in ("1", "true"):
        _say_what_may_be_left(f"{SKIP} is set")
    elif inputs.get("deletionProtection"):
        # `state unprotect` and `destroy --run-program` lift the guard, but EKS would refuse once the nodes were gone.
        raise DestroyStoppedError(
            "`deletionProtection` is on in the deployed stack, so no part of the cluster was deleted. "
            "Set it to `false`, run `pulumi up`, and then destroy."
        )
    elif inputs.get("kubeconfig"):
        _empty_cluster(inputs["kubeconfig"])
    else:
        _say_what_may_be_left("`aws eks get-token` cannot sign in as the AWS provider does")


def _empty_cluster(kubeconfig: str) -> None:
    from ekspath.kube.api import KubeError
    from ekspath.kube.sign_in import sign_in
    from ekspath.kube.teardown import StuckError, Teardown

    try:
        Teardown(sign_in(kubeconfig), print).run()
    except KubeError as error:
        _say_what_may_be_left(f"the Kubernetes API could not be used ({error})")
    except StuckError as error:
        raise DestroyStoppedError(
            f"{error}\nThe cluster and its node groups were kept. Check that the controller runs, read its log, and "
            f"destroy again. To go on and leave these in AWS, set {SKIP}=true."
        ) from None


def _say_what_may_be_left(reason: str) -> None:
    print(
        f"ekspath did not empty the cluster: {reason}. Load balancers, Karpenter's instances and volumes that "
        "Kubernetes made may be left in AWS. A load balancer or an instance keeps the VPC from being deleted."
    )
