"""Mistakes in roles, identities and capabilities, in the forms of cluster.py, account.py and accepted.py."""

from tests.unit.cases.parts import IAM, READ_OBJECTS, access, both, identity

OWN_ROLE, FAR_ROLE = f"{IAM}:role/own", "arn:aws:iam::210987654321:role/far"
CENTER = "arn:aws:sso:::instance/ssoins-0123456789abcdef"
ARGO_CD = {"identityCenterArn": CENTER, "admins": {"groups": "platform"}}


def nodes(**options):
    return {"nodeRoles": {"managed": options}}


def cluster_role(**options):
    return {"controlPlane": {"role": options}}


def bare_identity(**options):
    return {"identities": {"app": {"namespace": "shop", **options}}}


def argo_cd(**options):
    return {"capabilities": {"argocd": ARGO_CD | options}}


MISTAKES = {
    "a space in a role's name": (nodes(name="my nodes"), "role-name-invalid nodeRoles.managed.name"),
    "a role's name of 65 letters": (cluster_role(name="x" * 65), "role-name-invalid controlPlane.role.name"),
    "a path without slashes": (identity(role={"path": "teams"}), "role-name-invalid identities.app.role.path"),
    "AWS's own path": (cluster_role(path="/aws-service-role/"), "role-name-invalid controlPlane.role.path"),
    "one name for two roles": (
        both(cluster_role(name="eks"), nodes(name="EKS")),
        "role-name-invalid nodeRoles.managed.name",
    ),
    "policies for a team's own cluster role": (
        {"controlPlane": {"roleArn": OWN_ROLE, "role": {"policies": "ReadOnlyAccess"}}},
        "role-name-invalid controlPlane.role",
    ),
    "a name and statements for a team's own node role": (
        nodes(arn=OWN_ROLE, name="nodes", statements=READ_OBJECTS),
        "role-invalid nodeRoles.managed.name",
        "role-invalid nodeRoles.managed.statements",
    ),
    "a path that aws-auth would not match": (nodes(path="/eks/"), "role-invalid nodeRoles.managed"),
    "a node role's statement with no resource": (
        nodes(statements={"Action": "s3:GetObject"}),
        "policy-invalid nodeRoles.managed.statements.0",
    ),
    "too much in a node role's policy": (
        nodes(statements=[READ_OBJECTS | {"Sid": f"S{number}"} for number in range(150)]),
        "policy-invalid nodeRoles.managed",
    ),
    "eleven policies on the cluster role": (
        cluster_role(policies=[f"Policy{number}" for number in range(10)]),
        "policy-quota controlPlane.role.policies",
    ),
    "policies for an identity's own role": (identity(roleArn=OWN_ROLE), "identity-invalid identities.app.policies"),
    "policies beside a target role": (identity(targetRoleArn=FAR_ROLE), "identity-invalid identities.app.policies"),
    "a user as an identity's role": (
        bare_identity(roleArn=f"{IAM}:user/ann"),
        "identity-invalid identities.app.roleArn",
    ),
    "Pod Identity's options with IRSA": (
        bare_identity(method="irsa", targetRoleArn=FAR_ROLE, sessionTags=False),
        "identity-invalid identities.app.sessionTags",
        "identity-invalid identities.app.targetRoleArn",
    ),
    "a service account behind a private API": (
        both(identity(createServiceAccount=True), access(mode="API"), {"endpoint": None}),
        "api-unreachable endpoint",
    ),
    "a comma in an add-on's tag": (
        {"addons": {"coredns": {"tags": {"team": "a,b"}}}},
        "tag-invalid addons.coredns.tags.team",
    ),
    "a reserved tag on a profile": (
        {"fargateProfiles": {"jobs": {"selectors": "jobs", "tags": {"aws:team": "a"}}}},
        "tag-reserved fargateProfiles.jobs.tags.aws:team",
    ),
    "too many tags on an add-on": (
        {"addons": {"coredns": {"tags": {f"key{number}": "x" for number in range(47)}}}},
        "too-many-tags addons.coredns.tags",
    ),
    "a capability with no access entries": (
        both(access(mode="CONFIG_MAP"), {"capabilities": {"kro": True}}),
        "capability-invalid capabilities.kro",
    ),
    "a capability's unknown access policy": (
        {"capabilities": {"kro": {"accessPolicy": "root"}}},
        "capability-invalid capabilities.kro.accessPolicy",
    ),
    "Argo CD with a role for an instance": (
        argo_cd(identityCenterArn=OWN_ROLE, namespace="Argo"),
        "capability-invalid capabilities.argocd.identityCenterArn",
        "capability-invalid capabilities.argocd.namespace",
    ),
    "ACK with no permissions": ({"capabilities": {"ack": True}}, "capability-unusable capabilities.ack"),
    "Argo CD for nobody": (argo_cd(admins={}), "capability-unusable capabilities.argocd"),
}

NEW_STACK = {
    "a role's name that is taken": (
        nodes(name="Nodes"),
        {"answers": {"getRoles": {"arns": [f"{IAM}:role/old/nodes"]}}},
        "role-name-taken nodeRoles.managed.name",
    ),
    "Pod Identity with another account's role": (
        bare_identity(roleArn=FAR_ROLE),
        {},
        "identity-invalid identities.app.roleArn",
    ),
    "a role that Pod Identity cannot assume": (
        bare_identity(roleArn=OWN_ROLE),
        {"answers": {"getRole": {"assumeRolePolicy": "{}"}}},
        "role-untrusting identities.app.roleArn",
    ),
}

RUNNING_STACK = {
    "a name for the cluster role": (cluster_role(name="eks"), {}, "cluster-replaced controlPlane.role"),
    "a path for the cluster role": (cluster_role(path="/eks/"), {}, "cluster-replaced controlPlane.role"),
    "a policy for the cluster role": (cluster_role(policies="ReadOnlyAccess"), {}),
    "a name for a group's role": (nodes(name="nodes"), {}, "group-changes @"),
    "a path for a group's role": (both(nodes(path="/eks/"), access(mode="API")), {}, "group-changes @"),
}

ACCEPTED = {
    "a managed group's role with a path, in API mode": both(nodes(path="/eks/"), access(mode="API")),
    "IRSA with another account's role": bare_identity(roleArn=FAR_ROLE, method="irsa"),
    "a preset with a team's own role": {"identities": {"dns": {"preset": "external-dns", "roleArn": OWN_ROLE}}},
    "a preset with a target role": {"identities": {"dns": {"preset": "external-dns", "targetRoleArn": FAR_ROLE}}},
    "Argo CD and kro": both(argo_cd(), {"capabilities": {"kro": True}}),
}
