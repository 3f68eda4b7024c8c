"""The catalog's rules for labels, flags, feature gates and configuration, against the real kubelet.

kubelet judges `--node-labels` before it reads `--config`, and its configuration before it reads `--kubeconfig`. So with
a file that is not there, it never gets to start. It reads eviction thresholds, reserved resources and the CPU and
memory policies only after that, so just their types are held against it here.
"""

import json
import re
import subprocess

import pytest

from ekspath import Severity
from ekspath.catalog.feature_gates import feature_gates
from ekspath.catalog.kubelet import FLAGS, REMOVED_FLAGS, config_shape, default_config
from ekspath.catalog.kubernetes import LABEL_KEY, LABEL_VALUE, kubelet_may_set
from ekspath.catalog.shapes import BOOLEAN, Items, Section, Table
from ekspath_sandbox import toolchain
from tests.unit.cases.parts import offline, system

MINOR = int(toolchain.PACKAGES["kubernetes-node"].split(".")[1])
GATES = feature_gates(MINOR)

KEYS = [
    *("a", "team", "Team_1.x-y", "1", "k" * 63, "k" * 64, "-a", "a-", "_a", "a.", "a b", "é", "a:b"),
    *("example.com/a", "Example.com/a", "a_b.com/a", "-a.com/a", "a..com/a", "/a", "a/", "a/b/c"),
    *(f"{'d' * 253}/a", f"{'d' * 254}/a", f"example.com/{'k' * 63}", f"example.com/{'k' * 64}"),
    *("kubernetes.io", "kubernetes.io/role", "k8s.io/a", "a.k8s.io/a", "notk8s.io/a", "kubernetes.io.example.com/a"),
    *("node-role.kubernetes.io/worker", "node-restriction.kubernetes.io/a", "topology.k8s.aws/zone-id"),
    *("node.kubernetes.io/a", "a.node.kubernetes.io/a", "anode.kubernetes.io/a", "kubelet.kubernetes.io/a"),
    *("kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch", "node.kubernetes.io/instance-type"),
    *("beta.kubernetes.io/os", "beta.kubernetes.io/arch", "beta.kubernetes.io/instance-type", "beta.kubernetes.io/a"),
    *("topology.kubernetes.io/zone", "topology.kubernetes.io/region", "topology.kubernetes.io/rack"),
    *("failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region"),
]
VALUES = ["", "a", "A_b.c-1", "v" * 63, "v" * 64, "-a", "a-", ".a", "a b", "a/b", "a:b", "é"]

FLAG_SAMPLES = [
    *("-v=2", "-v2", "-v 2", "--v 2", "--v=high", "-max-pods=30", "--max_pods=30", "--max-pods", "--max-pods=-1"),
    *("--fail-swap-on", "--fail-swap-on=F", "--fail-swap-on=no", "--fail-swap-on false", "--dns-cluster-ip=10.0.0.10"),
    *("--eviction-hard=memory.available<1Gi", "--eviction-hard=memory.available=1Gi", "--eviction-hard="),
    *("--kube-reserved=cpu=1,memory=1Gi", "--kube-reserved=cpu", "--sync-frequency=1m30s", "--sync-frequency=90"),
    *("--feature-gates=MemoryQoS=1", "--feature-gates=MemoryQoS", "--feature-gates=TTLAfterFinished=true"),
    *("--image-gc-high-threshold=80", "--image-gc-high-threshold=81", "--reserved-cpus=0", "--windows-service"),
    *("--topology-manager-policy=restricted", "--topology-manager-policy=strict", "--container-log-max-files=1"),
    *(f"--{name}=true" for name in REMOVED_FLAGS),
]
BY_PRIORITY = {"shutdownGracePeriodByPodPriority": [{"priority": 0, "shutdownGracePeriodSeconds": 10}]}
CONFIG_SAMPLES = [
    *({"maxPods": value} for value in (30, 30.0, 30.5, "30", -1, None, True)),
    *({"imageMinimumGCAge": value} for value in ("0", "1.5h", "1h30m", "1d", "90", 90)),
    *({"imageMaximumGCAge": value} for value in ("0s", "2m", "121s")),
    *({"imageGCHighThresholdPercent": value} for value in (80, 81, 100, 101)),
    *({"shutdownGracePeriod": value} for value in ("0s", "29s", "30s")),
    *({"containerLogMaxFiles": value} for value in (0, 1, 2)),
    *({"enforceNodeAllocatable": value} for value in ([], ["none"], ["none", "pods"], ["kube-reserved"], ["all"])),
    *({"cpuCFSQuotaPeriod": value} for value in ("100ms", "0.1s", "10ms")),
    *({"topologyManagerPolicy": value} for value in ("", "best-effort", "BestEffort")),
    *({"tlsMinVersion": value} for value in ("VersionTLS13", "1.3")),
    *({"memorySwap": {"swapBehavior": value}} for value in ("LimitedSwap", "UnlimitedSwap")),
    *({"maxParallelImagePulls": 3, "serializeImagePulls": value} for value in (True, False)),
    *({"kubeReserved": {"cpu": value}} for value in (1, "1")),
    {"cpuCFSQuotaPeriod": "10ms", "featureGates": {"CustomCPUCFSQuotaPeriod": True}},
    {"crashLoopBackOff": {"maxContainerRestartPeriod": "5s"}},
    {"enableSystemLogQuery": True},
    {"evictionHard": {"memory": {"available": "1Gi"}}},
    {"reservedSystemCPUs": "0", "kubeReservedCgroup": "", "systemReservedCgroup": ""},
    {"registerWithTaints": [{"key": "a", "effect": "NO_SCHEDULE"}]},
    {"logging": {"format": "xml"}},
    {"noSuchField": 1},
    {"tlsCurvePreferences": "of a later version"},
    BY_PRIORITY,
    BY_PRIORITY | {"shutdownGracePeriod": "0s", "shutdownGracePeriodCriticalPods": "0s"},
]


@pytest.fixture(scope="module")
def kubelet_accepts(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kubelet")
    command = [toolchain.ensure() / "bin/kubelet", f"--config={directory / 'missing.yaml'}", f"--root-dir={directory}"]

    def accepts(label):
        ended = subprocess.run([*command, f"--node-labels={label}"], capture_output=True, text=True, env={}, timeout=60)
        refused, accepted = "failed to validate kubelet flags" in ended.stderr, "missing.yaml" in ended.stderr
        assert ended.returncode == 1
        assert refused != accepted, ended.stderr
        return accepted

    return accepts


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:40])
def test_a_key_passes_exactly_if_kubelet_would_start_with_it(kubelet_accepts, key):
    assert bool(LABEL_KEY.fullmatch(key) and kubelet_may_set(key)) == kubelet_accepts(f"{key}=a")


@pytest.mark.parametrize("value", VALUES)
def test_a_value_passes_exactly_if_kubelet_would_start_with_it(kubelet_accepts, value):
    assert bool(LABEL_VALUE.fullmatch(value)) == kubelet_accepts(f"a={value}")


@pytest.fixture(scope="module")
def run_kubelet(tmp_path_factory):
    """kubelet's output, with AL2023's defaults in its main file and `config` in a drop-in, as nodeadm has them."""
    directory = tmp_path_factory.mktemp("kubelet")
    (directory / "drop-in").mkdir()
    header = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
    main = header | default_config("al2023", MINOR) | {"address": "127.0.0.1", "serverTLSBootstrap": True}
    (directory / "main.json").write_text(json.dumps(main))
    files = ["--config=main.json", "--config-dir=drop-in", "--kubeconfig=missing", "--root-dir=.", "--cert-dir=."]

    def run(flags=(), config=None):
        (directory / "drop-in/user.conf").write_text(json.dumps(header | (config or {})))
        command = [toolchain.ensure() / "bin/kubelet", *files, *flags]
        ended = subprocess.run(command, capture_output=True, text=True, env={}, cwd=directory, timeout=60)
        return ended.stdout + ended.stderr

    return run


def got_past_its_settings(output):
    return "invalid kubeconfig" in output


def ekspath_accepts(**options):
    findings = offline({"version": f"1.{MINOR}"} | system(**options))
    return not any(each.severity is Severity.ERROR for each in findings)


def test_the_catalog_has_exactly_kubelets_flags_and_knows_which_take_no_value(run_kubelet):
    listed = dict(re.findall(r"^ +(?:-\w, )?--([\w-]+)( \S+)?  ", run_kubelet(["--help"]), re.MULTILINE))
    ours = {name for name in FLAGS if REMOVED_FLAGS.get(name, 99) > MINOR and not name.startswith("windows")}
    assert ours == listed.keys() - {"help", "version"}
    # The usage of --seccomp-default takes a word of its description for a value.
    switches = {name for name in ours if not listed[name]} | {"seccomp-default"}
    assert {name for name in ours if FLAGS[name] is BOOLEAN} == switches


@pytest.mark.parametrize("flag", FLAG_SAMPLES)
def test_a_flag_passes_exactly_if_kubelet_would_start_with_it(run_kubelet, flag):
    assert ekspath_accepts(kubeletArgs=flag) == got_past_its_settings(run_kubelet(flag.split()))


def test_kubelet_takes_each_feature_gate_of_the_catalog_and_lists_no_other(run_kubelet):
    assert set(re.findall(r"(\w+)=true\|false", run_kubelet(["--help"]))) <= set(GATES.known)
    for value in (True, False):
        gates = ",".join(f"{name}={GATES.locked.get(name, value)}" for name in GATES.known)
        assert not re.search("unrecognized feature gate|is locked", run_kubelet([f"--feature-gates={gates}"]))


@pytest.mark.parametrize("name", sorted(GATES.removed | set(feature_gates(MINOR + 1).known) - set(GATES.known)))
def test_kubelet_lacks_the_gates_that_are_gone_or_still_to_come(run_kubelet, name):
    assert f"unrecognized feature gate: {name}" in run_kubelet([f"--feature-gates={name}=true"])


@pytest.mark.parametrize("name", sorted(GATES.locked.keys() - GATES.removed))
def test_kubelet_refuses_a_change_to_a_locked_gate(run_kubelet, name):
    assert "is locked" in run_kubelet([f"--feature-gates={name}={not GATES.locked[name]}"])


@pytest.mark.parametrize("config", CONFIG_SAMPLES, ids=json.dumps)
def test_a_configuration_passes_exactly_if_kubelet_would_start_with_it(run_kubelet, config):
    assert ekspath_accepts(kubeletConfig=config) == got_past_its_settings(run_kubelet(config=config))


def example(shape):
    """A value of the shape, with every field of a section."""
    if isinstance(shape, Section):
        return {key: example(each) for key, each in shape.fields.items()}
    if isinstance(shape, Items | Table):
        return [example(shape.item)] if isinstance(shape, Items) else {"key": example(shape.value)}
    candidates = (None, True, 2, 0.5, "1s", "1Gi", *shape.wanted.replace(",", "").split())
    return next(each for each in candidates if shape.accepts(each))


@pytest.mark.parametrize("field", sorted(config_shape(MINOR).fields.keys() - {"apiVersion", "kind"}))
def test_kubelet_has_each_field_with_the_catalogs_type(run_kubelet, field):
    right = example(config_shape(MINOR).fields[field])
    wrong = "text" if isinstance(right, dict | list) else ["a list"]
    assert "failed to unmarshal" not in run_kubelet(config={field: right})
    assert "failed to unmarshal" in run_kubelet(config={field: wrong})
