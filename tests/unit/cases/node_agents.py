"""Settings that kubelet or Bottlerocket refuses, and some that they take. `@` stands for `nodeGroups.system`."""

from tests.unit.cases.parts import AMI, both, extra, own, system

FLAG = "kubelet-flag-invalid @.kubeletArgs"
CONFIG = "kubelet-config-invalid @.kubeletConfig"
SETTING = "settings-invalid @.settings"
LONG_NAME = {"name": "n" * 70}
SOFT = {"memory.available": "500Mi"}
GRACE = {"memory.available": "1m30s"}


def flags(*items):
    return system(kubeletArgs=list(items))


def config(**fields):
    return system(kubeletConfig=fields)


def settings(**tables):
    return system(os="bottlerocket", settings=tables)


MISTAKES = {
    "the bootstrap script's flag": (flags("--dns-cluster-ip=172.20.0.10"), FLAG),
    "a flag that 1.35 removed": (flags("--pod-infra-container-image=pause"), FLAG),
    "a Windows flag on Linux": (flags("--windows-service"), FLAG),
    "a flag with one dash": (flags("-max-pods=50"), FLAG),
    "a flag with no value": (flags("--max-pods"), FLAG),
    "a switch with a space before its value": (flags("--fail-swap-on false"), FLAG),
    "a threshold with an equals sign": (flags("--eviction-hard=memory.available=1Gi"), FLAG),
    "a resource that cannot be reserved": (flags("--kube-reserved=cpu=1,disk=1Gi"), FLAG),
    "an unknown flag of a newer kubelet": (
        both({"version": "1.37"}, flags("--brand-new=1")),
        "kubelet-setting-unknown @.kubeletArgs",
    ),
    "a gate that is long gone": (flags("--feature-gates=TTLAfterFinished=true"), "feature-gate-invalid @.kubeletArgs"),
    "a gate that 1.33 removed": (
        config(featureGates={"AppArmor": True}),
        "feature-gate-invalid @.kubeletConfig.featureGates",
    ),
    "a gate of a later version": (
        own(version="1.33", kubeletArgs="--feature-gates=ContainerRestartRules=true"),
        "feature-gate-invalid @.kubeletArgs",
    ),
    "a locked gate": (config(featureGates={"NodeSwap": False}), "feature-gate-invalid @.kubeletConfig.featureGates"),
    "a misspelt field": (config(maxPod=50), "kubelet-setting-unknown @.kubeletConfig.maxPod"),
    "a number as text": (config(maxPods="50"), f"{CONFIG}.maxPods"),
    "a quantity as a number": (config(kubeReserved={"cpu": 1}), f"{CONFIG}.kubeReserved.cpu"),
    "a quantity in MB": (config(systemReserved={"memory": "500MB"}), f"{CONFIG}.systemReserved.memory"),
    "a duration in days": (config(imageMaximumGCAge="7d"), f"{CONFIG}.imageMaximumGCAge"),
    "a signal that kubelet lacks": (
        config(evictionHard={"disk.available": "5%"}),
        f"{CONFIG}.evictionHard.disk.available",
    ),
    "soft eviction with no grace period": (config(evictionSoft=SOFT), f"{CONFIG}.evictionSoft"),
    "the same in a flag": (flags("--eviction-soft=memory.available<1Gi"), "kubelet-config-invalid @.kubeletArgs"),
    "a high threshold below the default low one": (
        config(imageGCHighThresholdPercent=70),
        f"{CONFIG}.imageGCHighThresholdPercent",
    ),
    "a shutdown shorter than AL2023's critical part": (
        config(shutdownGracePeriod="20s"),
        f"{CONFIG}.shutdownGracePeriod",
    ),
    "reserved CPUs beside AL2023's cgroups": (config(reservedSystemCPUs="0-1"), f"{CONFIG}.reservedSystemCPUs"),
    "a field whose gate is off": (
        own(version="1.34", kubeletConfig={"cpuCFSQuotaPeriod": "10ms"}),
        f"{CONFIG}.cpuCFSQuotaPeriod",
    ),
    "kubelet's spelling on Bottlerocket": (settings(kubernetes={"maxPods": 50}), f"{SETTING}.kubernetes.maxPods"),
    "a setting that Bottlerocket lacks": (
        settings(kubernetes={"feature-gates": "A=true"}),
        "setting-unknown @.settings.kubernetes.feature-gates",
    ),
    "a duration with no unit on Bottlerocket": (
        settings(kubernetes={"shutdown-grace-period": 30}),
        f"{SETTING}.kubernetes.shutdown-grace-period",
    ),
    "soft eviction with no grace period on Bottlerocket": (
        settings(kubernetes={"eviction-soft": {"memory": {"available": "1Gi"}}}),
        f"{SETTING}.kubernetes.eviction-soft",
    ),
    "a container's user data as plain text": (
        settings(**{"bootstrap-containers": {"setup": {"mode": "once", "user-data": "#!/bin/sh"}}}),
        f"{SETTING}.bootstrap-containers.setup.user-data",
    ),
    "a bootstrap command as one line": (
        settings(**{"bootstrap-commands": {"setup": {"mode": "once", "commands": ["apiclient set motd=hi"]}}}),
        f"{SETTING}.bootstrap-commands.setup.commands.0",
    ),
    "a long name on a Bottlerocket of 2024": (
        both(LONG_NAME, system(os="bottlerocket", image={"release": "1.28.0"})),
        "name-unfit-for-release @.image.release",
    ),
}

ACCEPTED = {
    "flags in each of their forms": flags("-v=2", "--max_pods 50 --fail-swap-on=false", "--seccomp-default"),
    "a threshold in quotes": flags("--eviction-hard='memory.available<5%, nodefs.available<1Gi'"),
    "a flag on the last version that has it": own(version="1.34", kubeletArgs="--pod-infra-container-image=pause"),
    "a Windows flag on Windows": extra(os="windows-2022", kind="self-managed", kubeletArgs="--windows-service"),
    "a locked gate at its value": config(featureGates={"NodeSwap": True, "RotateKubeletServerCertificate": True}),
    "soft eviction with its grace period": config(evictionSoft=SOFT, evictionSoftGracePeriod=GRACE),
    "the grace period in a flag": both(
        config(evictionSoft=SOFT), flags("--eviction-soft-grace-period=memory.available=1m")
    ),
    "a short shutdown on a team's own image": own(image={"id": AMI}, kubeletConfig={"shutdownGracePeriod": "20s"}),
    "reserved CPUs without the cgroups": config(reservedSystemCPUs="0", kubeReservedCgroup="", systemReservedCgroup=""),
    "a long name on Bottlerocket": both(LONG_NAME, system(os="bottlerocket")),
    "Bottlerocket settings as YAML has them": settings(
        kernel={"sysctl": {"vm": {"max_map_count": 262144}}},
        kubernetes={"eviction-hard": {"memory": {"available": "15%"}}, "node-labels": {"gpu": True}},
    ),
}
