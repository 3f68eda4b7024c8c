"""Run by the engine as `pulumi-resource-aws ENGINE_ADDRESS`."""

import os
import subprocess
import sys
from pathlib import Path

PROVIDER_SETTINGS = {
    # Not a secret: the constant by which a Terraform provider knows that it was not started by hand.
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5",
}
# Left alone, it formats every trace message and spends much of a short life collecting garbage. The environment wins.
TUNING = {"TF_LOG_SDK": "off", "TF_LOG_PROVIDER_AWS": "off", "TF_LOG_AWS_BASE": "off", "GOGC": "400"}


def main() -> None:
    prefix = Path(os.environ["EKSPATH_SANDBOX_TOOLCHAIN"])
    process = subprocess.Popen(
        [prefix / "bin/terraform-provider-aws"],
        env=TUNING | os.environ | PROVIDER_SETTINGS,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    try:
        # Imported only now, so that Python and the provider start side by side.
        from ekspath_sandbox.plugins import host
        from ekspath_sandbox.plugins.aws.provider import AwsProvider
        from ekspath_sandbox.plugins.aws.terraform import Terraform

        assert process.stdout
        host.serve(AwsProvider(Terraform(process.stdout.readline(), prefix / "schemas"), engine=sys.argv[-1]))
    finally:
        process.kill()


if __name__ == "__main__":
    main()
