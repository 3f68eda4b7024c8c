"""Keeps a stack's secrets secret in the state. Checks need them as plain values, so Pulumi cannot track them."""

from dataclasses import replace

import pulumi

from ekspath.checks import CHECKS
from ekspath.findings import Finding
from ekspath.plan.secrets import Secrets


def mark_secrets(secrets: Secrets) -> pulumi.ResourceTransformation:
    def transform(args: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult:
        inputs = dict(args.props)
        names = [*secrets.inputs["*"], *secrets.inputs.get(args.type_.rpartition(":")[2], ())]
        inputs.update({name: pulumi.Output.secret(inputs[name]) for name in names if inputs.get(name) is not None})
        # The provider repeats the tags in an output of another name.
        if "tags" in names and inputs.get("tags") is not None:
            args.opts.additional_secret_outputs = [*(args.opts.additional_secret_outputs or ()), "tagsAll"]
        return pulumi.ResourceTransformationResult(inputs, args.opts)

    return transform


def without_secret(finding: Finding, secrets: Secrets) -> Finding:
    """A finding may quote its option in any form, so one about a secret says only what its code means."""
    if finding.code.endswith("-not-secret") or not secrets.are_at(finding.path):
        return finding
    summary = next((f"{check.summary} " for check in CHECKS if check.code == finding.code), "")
    fix = "to see them, run `ekspath check` on a copy of the file that has the value in plain text."
    return replace(finding, message=f"{summary}The value may be secret, so the details are not shown.", fix=fix)
