"""The rest of the account, as EKS sees it from one region. The objects are moto's."""

from dataclasses import dataclass
from typing import Any

from moto.autoscaling.models import autoscaling_backends
from moto.ec2.models import ec2_backends
from moto.iam.models import iam_backends
from moto.logs.models import logs_backends
from moto.utilities.utils import get_partition

from ekspath_sandbox.cloud.calls import invoke
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.cloud.patches.encryption import find_key
from ekspath_sandbox.documents import Json


@dataclass(frozen=True)
class Account:
    region: str

    @property
    def partition(self) -> str:
        return get_partition(self.region)

    @property
    def domain(self) -> str:
        return "amazonaws.com.cn" if self.partition == "aws-cn" else "amazonaws.com"

    @property
    def ec2(self) -> Any:
        return ec2_backends[ACCOUNT][self.region]

    @property
    def iam(self) -> Any:
        return iam_backends[ACCOUNT][self.partition]

    @property
    def scaling_groups(self) -> dict[str, Any]:
        return dict(autoscaling_backends[ACCOUNT][self.region].autoscaling_groups)

    @property
    def logs(self) -> Any:
        return logs_backends[ACCOUNT][self.region]

    def invoke(self, service: str, operation: str, **parameters: Any) -> Json:
        return invoke(service, operation, self.region, **parameters)

    def arn(self, *path: str) -> str:
        return f"arn:{self.partition}:eks:{self.region}:{ACCOUNT}:{'/'.join(path)}"

    def role(self, arn: str) -> Any:
        return next((role for role in self.iam.roles.values() if role.arn == arn), None)

    def principal(self, arn: str) -> Any:
        return self.role(arn) or next((user for user in self.iam.users.values() if user.arn == arn), None)

    def subnet(self, subnet_id: str) -> Any:
        return next((zone[subnet_id] for zone in self.ec2.subnets.values() if subnet_id in zone), None)

    def template(self, template_id: str | None, name: str | None) -> Any:
        return self.ec2.launch_templates.get(template_id or self.ec2.launch_template_name_to_ids.get(name))

    def key(self, name: str) -> Any:
        return find_key(self.region, name)
