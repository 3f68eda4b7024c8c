"""How pulumi-aws names things: its rules, and its exceptions among the services that an EKS cluster uses.

The exceptions were read from pulumi-aws's `provider/resource_overrides.go` and from the SDK, version 7.
"""

import re

# Tokens whose Terraform name is neither aws_MODULE_NAME nor aws_NAME.
_TYPES = {
    "autoscaling/getAmiIds": "aws_autoscaling_groups",
    "autoscaling/tag": "aws_autoscaling_group_tag",
    "iam/getOpenIdConnectProvider": "aws_iam_openid_connect_provider",
    "iam/openIdConnectProvider": "aws_iam_openid_connect_provider",
}

# Lists that Pulumi shows as one object although the protocol gives them no limit.
SINGLE = {
    "data.aws_eks_cluster.vpc_config",
    "provider.assume_role_with_web_identity",
    "provider.default_tags",
    "provider.ignore_tags",
    "resource.aws_eks_capability.configuration",
    "resource.aws_eks_capability.configuration.argo_cd",
    "resource.aws_eks_capability.configuration.argo_cd.aws_idc",
    "resource.aws_eks_capability.configuration.argo_cd.network_access",
    "resource.aws_eks_cluster.certificate_authority",
}

# Lists whose name stays singular.
_UNCOUNTED = {"egress", "ingress"}

# The field that is named automatically, and its greatest length. Otherwise: `name`, if it is an input.
AUTO_NAMES = {
    "aws_cloudwatch_event_rule": ("name", 64),
    "aws_cloudwatch_event_target": ("target_id", 255),
    "aws_eks_fargate_profile": ("fargate_profile_name", 255),
    "aws_eks_node_group": ("node_group_name", 255),
    "aws_iam_role": ("name", 64),
    "aws_key_pair": ("key_name", 255),
    "aws_sqs_queue": ("name", 80),
}

DEFAULTS = {"aws_security_group": {"description": "Managed by Pulumi"}}

# Replaced by deleting first, whatever their names.
DELETED_FIRST = {
    "aws_iam_group_policy_attachment",
    "aws_iam_policy_attachment",
    "aws_iam_role_policy_attachment",
    "aws_iam_user_policy_attachment",
    "aws_security_group_rule",
}


def terraform_types(token: str) -> list[str]:
    """What a token such as `aws:ec2/vpc:Vpc` may be called in Terraform, likeliest first."""
    path = token.split(":")[1]
    if path in _TYPES:
        return [_TYPES[path]]
    module, _, member = path.partition("/")
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", member).lower().removeprefix("get_")
    return [f"aws_{module}_{name}", f"aws_{name}"]


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


def plural(name: str) -> str:
    if name in _UNCOUNTED or name.endswith(("data", "information")):
        return name
    if re.search(r"(ss|us|alias|x|ch|sh)$", name):
        return f"{name}es"
    if re.search(r"[^aeiou]y$", name):
        return f"{name[:-1]}ies"
    return name if name.endswith("s") else f"{name}s"
