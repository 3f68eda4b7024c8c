"""Stacks that between them set every option, and their deployments, which several files share."""

from functools import cache

from ekspath.testing import FakeAccount, deploy
from tests.stacks import ADMIN, patched
from tests.unit.cases.parts import AMI, IAM, KEY, READ_OBJECTS, VPC, A, B, C
from tests.unit.cases.roles import CENTER, FAR_ROLE

ZONE_ARNS = ["arn:aws:route53:::hostedzone/Z1", "arn:aws:route53:::hostedzone/Z2"]
SCRIPT = "sysctl -w vm.swappiness=1\necho done\n"

GROUPS = {
    "system": {
        "instanceTypes": ["m6id.large", "m7id.large"],
        "capacity": "spot",
        "size": {"min": 4, "max": 7, "initial": 5},
        "zones": [A, B],
        "labels": {"team": "data", "tier": "1"},
        "taints": ["spot=yes:PreferNoSchedule", {"key": "slow", "value": "disk", "effect": "PreferNoSchedule"}],
        "tags": {"budget": "research", "pager": "none"},
        "disk": {"size": 123, "iops": 4000, "throughput": 500, "kmsKeyArn": KEY},
        "volumes": {"/dev/xvdf": {"size": 200, "type": "st1"}, "/dev/xvdg": 10},
        "localStorage": "Mount",
        "preBootstrap": SCRIPT,
        "kubeletArgs": ["--v=4", "--event-qps=9"],
        "kubeletConfig": {"podPidsLimit": 4096, "imageMaximumGCAge": "12h"},
        "maxPods": 17,
        "image": {"release": "1.36.2-20260601"},
        "rollout": {"maxUnavailable": 3, "surge": False, "force": True, "after": ["warm", "mixed"]},
        "role": "team",
        "ingress": {
            "web": {"port": 8000, "toPort": 8099, "protocol": "udp", "cidrs": ["10.8.0.0/16", "10.9.0.0/16"]},
            "peers": {"port": 9000, "securityGroups": ["sg-a", "sg-b"]},
        },
        "ssh": {"keyName": "ops", "cidrs": ["10.10.0.0/16", "10.11.0.0/16"]},
        "imdsHopLimit": 2,
        "nodeRepair": True,
    },
    "mixed": {
        "kind": "self-managed",
        "os": "bottlerocket",
        "instanceTypes": ["t3.large", "t3a.large"],
        "capacity": "spot",
        "subnets": "public",
        "settings": {"kernel": {"lockdown": "integrity"}, "motd": "hello"},
        "version": "1.35",
        "rollout": {"policy": "rolling", "maxUnavailablePercent": 35},
        "autoscaler": True,
        "cpuCredits": "unlimited",
        "spot": {"maxPrice": 0.096, "strategy": "lowest-price", "onDemandBase": 1, "onDemandPercent": 20},
        "suspendedProcesses": ["ScheduledActions", "AlarmNotification"],
        "maxLifetimeDays": 7,
    },
    "warm": {
        "kind": "self-managed",
        "instanceTypes": ["c7i.48xlarge"],
        "zones": [B],
        "perZone": True,
        "image": {"id": AMI},
        "efa": True,
        "capacityReservation": "cr-1",
        "warmPool": {"min": 2, "maxPrepared": 5, "state": "Running"},
    },
}

ACCESS = {
    "admins": [ADMIN, {"permissionSet": "Platform"}],
    "entries": [
        {"arn": f"{IAM}:role/shop", "policy": "edit", "namespaces": ["shop", "cart"]},
        {"arn": f"{IAM}:role/audit", "username": "auditor", "groups": ["readers", "auditors"]},
    ],
    "awsAuth": {
        "roles": [
            {"arn": f"{IAM}:role/people/legacy", "groups": ["a", "b"]},
            {"arn": f"{IAM}:role/old", "groups": "a"},
        ],
        "users": [{"arn": f"{IAM}:user/ann", "username": "ann"}, {"arn": f"{IAM}:user/bob", "username": "bob"}],
        "accounts": ["012345678901", "210987654321"],
    },
    "oidc": {
        "issuerUrl": "https://login.example.com",
        "clientId": "kubernetes",
        "usernameClaim": "email",
        "usernamePrefix": "person:",
        "groupsClaim": "teams",
        "groupsPrefix": "team:",
        "requiredClaims": {"hd": "example.com"},
    },
}

OWN_VPC = {
    "name": "tuned",
    "tags": {"owner": "platform", "stage": "test"},
    "deletionProtection": False,
    "permissionsBoundary": "PowerUserAccess",
    "network": {
        "zones": [A, B, C],
        "controlPlaneZones": [A, B],
        "cidr": "10.20.0.0/16",
        "serviceCidr": "192.168.0.0/20",
        "podCidr": "100.64.0.0/16",
        "subnets": {
            A: {
                "private": "10.20.64.0/20",
                "public": "10.20.80.0/24",
                "controlPlane": "10.20.81.0/28",
                "pods": "100.64.64.0/20",
            }
        },
        "egress": "single-nat",
        "endpoints": ["secretsmanager", "logs"],
        "prefixDelegation": True,
        "networkPolicy": True,
        "flowLogs": {"enabled": True, "traffic": "reject", "retentionDays": 7},
    },
    "endpoint": {
        "publicCidrs": ["198.51.100.0/24", "203.0.113.0/24"],
        "privateCidrs": ["10.8.0.0/16", "10.9.0.0/16"],
        "deployerInVpc": True,
    },
    "access": ACCESS,
    "controlPlane": {
        "logs": ["scheduler", "api"],
        "logRetentionDays": 365,
        "support": "standard",
        "tier": "tier-xl",
        "zonalShift": True,
    },
    "addons": {
        "coredns": {"version": "v1.13.2-eksbuild.3", "config": {"replicaCount": 3}},
        "aws-ebs-csi-driver": {"enabled": True, "policies": ["ReadOnlyAccess", "SecurityAudit"]},
    },
    "hybridNodes": {"nodeCidrs": ["10.80.0.0/16", "10.81.0.0/16"], "podCidrs": ["10.90.0.0/16"]},
    "nodeGroups": GROUPS,
    "nodeGroupDefaults": {"detailedMonitoring": True},
    "nodeRoles": {"team": {"policies": ["AmazonS3ReadOnlyAccess", "SecurityAudit"], "ssm": True}},
    "fargateProfiles": {"jobs": {"selectors": [{"namespace": "jobs", "labels": {"run": "fargate"}}, "reports"]}},
    "identities": {
        "dns": {"preset": "external-dns", "resources": ZONE_ARNS},
        "app": {
            "namespace": "shop",
            "serviceAccount": "till",
            "policies": ["AmazonSQSFullAccess"],
            "statements": [READ_OBJECTS, {"Action": "sns:Publish", "Resource": "*"}],
            "method": "irsa",
        },
    },
    "karpenter": {"enabled": True, "namespace": "scaling", "serviceAccount": "controller"},
}

BORROWED = {
    "version": "1.35",
    "network": {
        "zones": None,
        "existing": {
            "vpcId": VPC,
            "privateSubnets": ["subnet-1", "subnet-2"],
            "publicSubnets": ["subnet-a", "subnet-b"],
            "controlPlaneSubnets": ["subnet-4", "subnet-5"],
            "podSubnets": ["subnet-7", "subnet-8"],
        },
    },
    "access": {"mode": "CONFIG_MAP"},
    "controlPlane": {"roleArn": f"{IAM}:role/own-cluster", "kmsKeyArn": KEY, "securityGroups": ["sg-c", "sg-d"]},
    "nodeRoles": {"managed": {"arn": f"{IAM}:role/own-nodes"}, "self-managed": {"instanceProfile": "own-profile"}},
    "nodeGroups": {
        "system": {"securityGroups": ["sg-e", "sg-f"]},
        "mixed": {"kind": "self-managed", "instanceTypes": "m7i.large", "subnets": "public"},
    },
}

AUTOMATIC = {
    "network": {"zones": [A, B], "ipFamily": "ipv6", "egress": "endpoints", "publicSubnets": True, "publicIps": True},
    "access": {"mode": "API"},
    "autoMode": {"enabled": True, "nodePools": ["system"]},
    "defaultStorageClass": True,
    "nodeGroups": None,
}

ROLES = {
    "access": {"mode": "API"},
    "controlPlane": {"role": {"name": "plane", "policies": ["SecurityAudit"]}},
    "addons": {"coredns": {"tags": {"team": "dns"}}},
    "fargateProfiles": {"jobs": {"selectors": ["jobs"], "tags": {"team": "batch"}}},
    "nodeRoles": {"managed": {"name": "nodes", "path": "/eks/", "statements": [READ_OBJECTS]}},
    "identities": {
        "own": {"namespace": "shop", "roleArn": f"{IAM}:role/own", "createServiceAccount": True},
        "far": {"namespace": "shop", "role": {"name": "hop"}, "targetRoleArn": FAR_ROLE, "sessionTags": False},
    },
    "capabilities": {
        "ack": {"policies": ["SecurityAudit"], "statements": [READ_OBJECTS], "tags": {"team": "cloud"}},
        "kro": {"enabled": True, "accessPolicy": "cluster-admin"},
        "argocd": {
            "identityCenterArn": CENTER,
            "identityCenterRegion": "eu-west-1",
            "namespace": "delivery",
            "admins": {"users": ["ann"]},
            "viewers": {"groups": ["staff"]},
            "vpcEndpoints": ["vpce-2", "vpce-1"],
        },
    },
}

STACKS = {
    "roles": patched(ROLES),
    "plain": patched(),
    "own": patched(OWN_VPC),
    "borrowed": patched(BORROWED),
    "automatic": patched(AUTOMATIC),
}


def account():
    """One in which subnet-a and subnet-b are public."""
    routes = {"routes": [{"cidrBlock": "0.0.0.0/0", "gatewayId": "igw-1"}]}
    public = ("subnet-a", "subnet-b")
    return FakeAccount(
        answers={
            "getRouteTable": lambda given: routes if given["subnetId"] in public else {},
            "getSubnet": lambda given: {"mapPublicIpOnLaunch": given["id"] in public},
        }
    )


@cache
def deployed(stack):
    return deploy(STACKS[stack], account())
