"""The Pulumi program: one cluster for each file in stacks/."""

import pulumi

from ekspath import EksCluster, read_stack, tune_process

tune_process()
cluster = EksCluster("eks", read_stack())

for name, value in cluster.outputs.items():
    pulumi.export(name, value)
