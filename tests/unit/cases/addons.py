"""Where add-ons can run, and what they take as settings. `@` stands for `nodeGroups.system`."""

from tests.unit.cases.parts import A, D, both, extra, fargate, network, own, system

EBS = "aws-ebs-csi-driver"
NO_GROUPS = {"nodeGroups": None}
DEDICATED = system(taints="dedicated=system:NoSchedule")
EBS_STARTUP = system(taints="ebs.csi.aws.com/agent-not-ready:NoExecute")
KARPENTER_POOL = {"karpenter.sh/nodepool": "tools"}
NO_DNS = "nowhere-for-addon addons.coredns"
NO_METRICS = "nowhere-for-addon addons.metrics-server"
COREFILE = ".:53 {\n  errors\n  health {\n    lameduck 5s\n  }\n  ready\n  forward . /etc/resolv.conf\n}\n"


def addon(name, **config):
    return {"addons": {name: {"config": config}}}


def dns(**config):
    return addon("coredns", **config)


def metrics(**config):
    return addon("metrics-server", **config)


def tolerating(**toleration):
    return both(DEDICATED, dns(tolerations=[toleration]))


def requiring(*terms):
    """CoreDNS with a required node affinity. Each term is a key, an operator and its values."""
    terms = [{"matchExpressions": [{"key": key, "operator": how, "values": values}]} for key, how, *values in terms]
    return dns(
        affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    )


def pools(*names):
    return NO_GROUPS | {"autoMode": {"nodePools": list(names)}}


def pinned(name, version):
    return {"addons": {name: {"version": version}}}


MISTAKES = {
    "Auto Mode with no pool": (both(pools(), metrics()), NO_METRICS),
    "an add-on that ekspath does not know, with no node": (both(pools(), addon("a_b")), "nowhere-for-addon addons.a_b"),
    "a toleration with another value": (tolerating(key="dedicated", value="infra"), NO_DNS),
    "a toleration with no value and no operator": (tolerating(key="dedicated"), NO_DNS),
    "a toleration of another effect": (tolerating(operator="Exists", effect="NoExecute"), NO_DNS),
    "tolerations that replace the default one": (
        both(system(taints="CriticalAddonsOnly:NoSchedule"), dns(tolerations=[{"key": "a", "operator": "Exists"}])),
        NO_DNS,
    ),
    "a toleration for CoreDNS alone": (both(tolerating(operator="Exists"), metrics()), NO_METRICS),
    "a toleration for one of three Deployments": (
        both(tolerating(operator="Exists"), addon("cert-manager", tolerations=[{"operator": "Exists"}])),
        "nowhere-for-addon addons.cert-manager",
    ),
    "a selector that no group matches": (dns(nodeSelector={"pool": "infra"}), NO_DNS),
    "a selector of a tainted group": (
        both(extra(labels={"pool": "gpu"}, taints="gpu:NoSchedule"), dns(nodeSelector={"pool": "gpu"})),
        NO_DNS,
    ),
    "a selector of a group's name in AWS": (dns(nodeSelector={"eks.amazonaws.com/nodegroup": "system"}), NO_DNS),
    "a selector of spot nodes": (dns(nodeSelector={"eks.amazonaws.com/capacityType": "SPOT"}), NO_DNS),
    "a selector of another zone": (dns(nodeSelector={"topology.kubernetes.io/zone": D}), NO_DNS),
    "a controller's selector": (
        addon(EBS, controller={"nodeSelector": {"pool": "infra"}}),
        f"nowhere-for-addon addons.{EBS}",
    ),
    "an affinity that no group meets": (requiring(("pool", "Exists"), ("ekspath/group", "NotIn", "system")), NO_DNS),
    "a start-up taint with no driver": (EBS_STARTUP, "nowhere-for-addon nodeGroups"),
    "a taint in kubelet's configuration": (
        system(kubeletConfig={"registerWithTaints": [{"key": "a", "effect": "NoSchedule"}]}),
        "nowhere-for-addon nodeGroups",
    ),
    "Fargate for CoreDNS alone": (
        both(NO_GROUPS, fargate({"namespace": "kube-system", "labels": {"k8s-app": "kube-dns"}}), metrics()),
        NO_METRICS,
    ),
    "Fargate for another namespace": (
        both(NO_GROUPS, fargate("kube-system"), addon("cert-manager")),
        "nowhere-for-addon addons.cert-manager",
    ),
    "CoreDNS kept off Fargate": (both(NO_GROUPS, fargate("kube-system"), dns(computeType="ec2")), NO_DNS),
    "too few pods on each node": (system(maxPods=4, size=1), "nowhere-for-addon @"),
    "CoreDNS on Karpenter's nodes": (both({"karpenter": True}, dns(nodeSelector=KARPENTER_POOL)), NO_DNS),
    "an add-on on Karpenter's nodes": (
        both({"karpenter": True}, metrics(nodeSelector=KARPENTER_POOL)),
        "addon-waits-for-nodes addons.metrics-server",
    ),
    "an add-on on hybrid nodes": (
        both(
            {"hybridNodes": {"nodeCidrs": "10.80.0.0/16"}, "endpoint": {"publicCidrs": [], "deployerInVpc": True}},
            metrics(nodeSelector={"eks.amazonaws.com/compute-type": "hybrid"}),
        ),
        "addon-waits-for-nodes addons.metrics-server",
    ),
    "an add-on that Auto Mode's system pool does not take": (
        both(pools("system"), addon("aws-mountpoint-s3-csi-driver")),
        "addon-waits-for-nodes addons.aws-mountpoint-s3-csi-driver",
    ),
    "a CNI that does not tolerate a group": (
        both(extra(taints="gpu:NoSchedule"), addon("vpc-cni", tolerations=[{"key": "a", "operator": "Exists"}])),
        "node-agent-not-tolerated addons.vpc-cni.config.tolerations",
    ),
    "another chart's key": (dns(replicas=3), "addon-key-unknown addons.coredns.config.replicas"),
    "a controller's key at the top": (addon(EBS, tolerations=[]), f"addon-key-unknown addons.{EBS}.config.tolerations"),
    "a variable that the CNI's schema lacks": (
        addon("vpc-cni", env={"ENABLE_IPv6": True}),
        "addon-key-unknown addons.vpc-cni.config.env.ENABLE_IPv6",
    ),
    "a count as text": (dns(replicaCount="3"), "addon-config-invalid addons.coredns.config.replicaCount"),
    "one toleration, not in a list": (
        dns(tolerations={"operator": "Exists"}),
        "addon-config-invalid addons.coredns.config.tolerations",
    ),
    "a mode that kube-proxy lacks": (
        addon("kube-proxy", mode="ebpf"),
        "addon-config-invalid addons.kube-proxy.config.mode",
    ),
    "a Corefile with no ready": (
        dns(corefile=COREFILE.replace("ready", "# ready")),
        "addon-config-invalid addons.coredns.config.corefile",
    ),
    "adot with no cert-manager": (addon("adot"), "addon-needs-another addons.adot"),
    "two default StorageClasses": (
        addon(EBS, defaultStorageClass={"enabled": True}),
        f"two-default-storage-classes addons.{EBS}.config.defaultStorageClass",
    ),
}

NEW_STACK = {
    "one micro node": (system(instanceTypes="t3.micro", size=1), {}, "nowhere-for-addon @"),
    "micro nodes that one more DaemonSet fills": (
        both(system(instanceTypes="t3.micro", size=9), addon("aws-guardduty-agent")),
        {},
        "nowhere-for-addon @",
    ),
    "add-ons that fit one by one": (
        both(system(instanceTypes="t3.small", size=1), metrics(), addon("cert-manager")),
        {},
        "nowhere-for-addon @",
    ),
    "a selector of another architecture": (dns(nodeSelector={"kubernetes.io/arch": "arm64"}), {}, NO_DNS),
    "Karpenter's nodes in a new cluster": (
        both({"karpenter": True}, metrics(nodeSelector=KARPENTER_POOL)),
        {},
        NO_METRICS,
    ),
    "CoreDNS from years ago": (pinned("coredns", "v1.8.7-eksbuild.4"), {}, "addon-unavailable addons.coredns.version"),
    "an EBS driver from years ago": (pinned(EBS, "v1.25.0-eksbuild.1"), {}, f"addon-unavailable addons.{EBS}.version"),
    "neither kube-proxy nor CoreDNS": (
        {"addons": {"kube-proxy": False, "coredns": False}},
        {},
        "core-addon-off addons.coredns",
        "core-addon-off addons.kube-proxy",
    ),
    "no kube-proxy, and CoreDNS on Fargate": (
        both({"addons": {"kube-proxy": False}}, fargate("kube-system")),
        {},
        "core-addon-off addons.kube-proxy",
    ),
}

RUNNING_STACK = {
    "a CNI three minors away": (pinned("vpc-cni", "v1.20.4-eksbuild.1"), {}, "cni-skips-versions addons.vpc-cni"),
    "a CNI one minor away": (pinned("vpc-cni", "v1.22.4-eksbuild.1"), {}),
    "a selector that takes CoreDNS off its nodes": (dns(nodeSelector={"pool": "infra"}), {}, NO_DNS),
}

ACCEPTED = {
    "a toleration of the taint's value": tolerating(key="dedicated", value="system"),
    "a toleration of any value": tolerating(key="dedicated", operator="Exists"),
    "a start-up taint that the EBS driver removes": both(EBS_STARTUP, addon(EBS)),
    "Cilium's start-up taint": system(taints="node.cilium.io/agent-not-ready=true:NoExecute"),
    "add-ons on a group for critical pods": both(system(taints="CriticalAddonsOnly:NoSchedule"), metrics(), addon(EBS)),
    "labels that nodes get by themselves": dns(
        nodeSelector={
            "ekspath/group": "system",
            "kubernetes.io/arch": "amd64",
            "kubernetes.io/os": "linux",
            "eks.amazonaws.com/capacityType": "ON_DEMAND",
            "node.kubernetes.io/instance-type": "m7i.large",
            "topology.kubernetes.io/region": "us-east-1",
            "topology.kubernetes.io/zone": A,
        }
    ),
    "a label from a flag": both(own(kubeletArgs="--node-labels=pool=infra"), dns(nodeSelector={"pool": "infra"})),
    "an affinity with one term that is met": requiring(("pool", "In", "a"), ("karpenter.sh/nodepool", "DoesNotExist")),
    "an add-on in Auto Mode's system pool": both(
        pools("system"), metrics(nodeSelector={"karpenter.sh/nodepool": "system"})
    ),
    "an add-on that Fargate selects by name": both(
        DEDICATED, fargate({"namespace": "kube-system", "labels": {"k8s-app": "*"}}), metrics()
    ),
    "a DaemonSet with no node": both(pools(), addon("aws-guardduty-agent")),
    "two micro nodes": system(instanceTypes="t3.micro", size=2),
    "one micro node and one CoreDNS": both(system(instanceTypes="t3.micro", size=1), dns(replicaCount=1)),
    "one micro node with prefixes": both(system(instanceTypes="t3.micro", size=1), network(prefixDelegation=True)),
    "the CNI's switches without quotes": addon("vpc-cni", enableNetworkPolicy=True, env={"WARM_IP_TARGET": 5}),
    "a Corefile with its probes": dns(corefile=COREFILE),
    "adot with cert-manager": both(addon("adot"), addon("cert-manager")),
    "the EBS driver's StorageClass alone": both(
        {"defaultStorageClass": False}, addon(EBS, defaultStorageClass={"enabled": True})
    ),
    "any key of an add-on that ekspath does not know": addon("kubecost_kubecost", anything=1),
    "real pins": both(pinned("coredns", "v1.13.2-eksbuild.3"), pinned(EBS, "v1.64.0-eksbuild.1")),
}
