"""Auto Scaling groups and their launch templates."""

from base64 import b64decode, b64encode

import pytest
from botocore.exceptions import ClientError


def create(aws, template=None, subnets=None, **settings):
    name = aws.name()
    if "MixedInstancesPolicy" not in settings:
        settings["LaunchTemplate"] = {"LaunchTemplateId": template or aws.template(), "Version": "1"}
    settings = {"MinSize": 1, "MaxSize": 4, "VPCZoneIdentifier": ",".join(subnets or [aws.subnet()])} | settings
    aws.autoscaling.create_auto_scaling_group(AutoScalingGroupName=name, **settings)
    return name


def describe(aws, name):
    return aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])["AutoScalingGroups"][0]


def instances(aws, name):
    ids = [each["InstanceId"] for each in describe(aws, name)["Instances"]]
    assert ids
    return [it for each in aws.ec2.describe_instances(InstanceIds=ids)["Reservations"] for it in each["Instances"]]


def mixed(aws, on_demand):
    return {
        "LaunchTemplate": {
            "LaunchTemplateSpecification": {"LaunchTemplateId": aws.template(), "Version": "1"},
            "Overrides": [{"InstanceType": "c7i.large"}, {"InstanceType": "m7i.large"}],
        },
        "InstancesDistribution": {"OnDemandPercentageAboveBaseCapacity": on_demand},
    }


def add_version(aws, template, **data):
    data = {"ImageId": aws.image, "InstanceType": "m7i.large"} | data
    aws.ec2.create_launch_template_version(LaunchTemplateId=template, LaunchTemplateData=data)
    return {"LaunchTemplateId": template, "Version": "2"}


def tags(described):
    return {tag["Key"]: tag["Value"] for tag in described["Tags"]}


def test_instances_spread_over_the_zones(aws):
    vpc = aws.vpc()
    name = create(aws, subnets=[aws.subnet(vpc, zone) for zone in "abc"], MinSize=3)
    with aws.gap():
        assert sorted(each["Placement"]["AvailabilityZone"][-1] for each in instances(aws, name)) == ["a", "b", "c"]


def test_an_instance_has_the_profile_groups_disks_and_metadata_options_of_its_template(aws):
    vpc, profile = aws.vpc(), aws.name()
    group = aws.security_group(vpc)
    arn = aws.iam.create_instance_profile(InstanceProfileName=profile)["InstanceProfile"]["Arn"]
    template = aws.template(
        IamInstanceProfile={"Arn": arn},
        NetworkInterfaces=[{"DeviceIndex": 0, "Groups": [group]}],
        MetadataOptions={"HttpTokens": "required"},
        BlockDeviceMappings=[{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 80, "Encrypted": True}}],
    )
    (instance,) = instances(aws, create(aws, template, [aws.subnet(vpc)]))
    with aws.gap():
        assert instance["IamInstanceProfile"]["Arn"] == arn
        assert [each["GroupId"] for each in instance["SecurityGroups"]] == [group]
        assert instance["MetadataOptions"]["HttpTokens"] == "required"
        disks = aws.ec2.describe_volumes(VolumeIds=[it["Ebs"]["VolumeId"] for it in instance["BlockDeviceMappings"]])
        assert [(each["Size"], each["Encrypted"]) for each in disks["Volumes"]] == [(80, True)]


def test_a_disk_gets_its_provisioned_iops_and_several_interfaces_may_share_a_group(aws):
    vpc = aws.vpc()
    group = aws.security_group(vpc)
    template = aws.template(
        NetworkInterfaces=[{"DeviceIndex": index, "Groups": [group]} for index in (0, 1)],
        BlockDeviceMappings=[{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 80, "VolumeType": "io2", "Iops": 900}}],
    )
    with aws.gap():
        (instance,) = instances(aws, create(aws, template, [aws.subnet(vpc)]))
        disks = aws.ec2.describe_volumes(VolumeIds=[it["Ebs"]["VolumeId"] for it in instance["BlockDeviceMappings"]])
        assert [each["Iops"] for each in disks["Volumes"]] == [900]


def test_template_tags_reach_instances_and_the_groups_own_tags_win(aws):
    wanted = [{"Key": "team", "Value": "template"}, {"Key": "cost", "Value": "42"}]
    template = aws.template(TagSpecifications=[{"ResourceType": "instance", "Tags": wanted}])
    name = create(aws, template, Tags=[{"Key": "team", "Value": "group", "PropagateAtLaunch": True}])
    with aws.gap():
        assert tags(instances(aws, name)[0]).items() >= {"team": "group", "cost": "42"}.items()


def test_a_second_version_with_user_data_launches_and_leaves_running_instances_alone(aws):
    template = aws.template()
    name = create(aws, template)
    version = add_version(aws, template, UserData=b64encode(b"second").decode())
    with aws.gap():
        aws.autoscaling.update_auto_scaling_group(AutoScalingGroupName=name, LaunchTemplate=version, MinSize=2)
        old, new = describe(aws, name)["Instances"]
        assert [each["LaunchTemplate"]["Version"] for each in (old, new)] == ["1", "2"]
        user_data = aws.ec2.describe_instance_attribute(InstanceId=new["InstanceId"], Attribute="userData")
        assert b64decode(user_data["UserData"]["Value"]) == b"second"


def test_a_refresh_replaces_every_outdated_instance_and_skips_the_rest(aws):
    template = aws.template()
    name = create(aws, template, MinSize=2)
    before = {each["InstanceId"] for each in instances(aws, name)}
    request = {"AutoScalingGroupName": name, "Preferences": {"SkipMatching": True}}
    with aws.gap():
        aws.autoscaling.start_instance_refresh(**request)
        assert {each["InstanceId"] for each in instances(aws, name)} == before
        desired = {"LaunchTemplate": add_version(aws, template)}
        aws.autoscaling.start_instance_refresh(**request, DesiredConfiguration=desired)
        assert [tags(each)["aws:ec2launchtemplate:version"] for each in instances(aws, name)] == ["2", "2"]
        gone = aws.ec2.describe_instances(InstanceIds=list(before))["Reservations"]
        assert {each["Instances"][0]["State"]["Name"] for each in gone} == {"terminated"}
        refreshes = aws.autoscaling.describe_instance_refreshes(AutoScalingGroupName=name)["InstanceRefreshes"]
        assert [each["Status"] for each in refreshes] == ["Successful", "Successful"]


@pytest.mark.parametrize(("size", "spot"), [(1, 0), (4, 3)])
def test_a_mixed_group_rounds_in_favour_of_on_demand(aws, size, spot):
    with aws.gap():
        launched = instances(aws, create(aws, MixedInstancesPolicy=mixed(aws, 25), MinSize=size))
        assert [each["InstanceType"] for each in launched] == ["c7i.large"] * size
        assert sum(each.get("InstanceLifecycle") == "spot" for each in launched) == spot


def test_a_size_update_keeps_the_mixed_policy(aws):
    name = create(aws, MixedInstancesPolicy=mixed(aws, 0))
    before = describe(aws, name)["MixedInstancesPolicy"]
    aws.autoscaling.update_auto_scaling_group(AutoScalingGroupName=name, MaxSize=9)
    with aws.gap():
        assert describe(aws, name)["MixedInstancesPolicy"] == before
        assert "LaunchTemplate" not in describe(aws, name)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("MaxInstanceLifetime", 604800),
        ("DefaultInstanceWarmup", 30),
        ("CapacityRebalance", True),
        ("TerminationPolicies", ["OldestLaunchTemplate"]),
        ("InstanceMaintenancePolicy", {"MinHealthyPercentage": 100, "MaxHealthyPercentage": 150}),
    ],
)
def test_an_edited_setting_reads_back(aws, key, value):
    name = create(aws, MinSize=0)
    aws.autoscaling.update_auto_scaling_group(AutoScalingGroupName=name, **{key: value})
    with aws.gap():
        assert describe(aws, name)[key] == value


@pytest.mark.parametrize(
    ("operation", "change", "message"),
    [
        ("update_auto_scaling_group", {"DesiredCapacity": 5}, "between the specified min size:1 and max size:4"),
        ("update_auto_scaling_group", {"MinSize": 3, "DesiredCapacity": 2}, "min size:3 and max size:4"),
        ("update_auto_scaling_group", {"MinSize": 5}, "greater than or equal to min bound"),
        ("update_auto_scaling_group", {"MaxInstanceLifetime": 3600}, "at least 86400"),
        ("set_desired_capacity", {"DesiredCapacity": 5}, "above max value 4"),
        ("set_desired_capacity", {"DesiredCapacity": 0}, "below min value 1"),
        ("delete_auto_scaling_group", {}, "ResourceInUse"),
    ],
)
def test_an_impossible_change_is_refused(aws, operation, change, message):
    name = create(aws)
    with aws.gap(), pytest.raises(ClientError, match=message):
        getattr(aws.autoscaling, operation)(AutoScalingGroupName=name, **change)


@pytest.mark.parametrize(
    "data", [{"ImageId": "ami-00000000000000000"}, {"IamInstanceProfile": {"Name": "x"}}, {"InstanceType": "m0.tiny"}]
)
def test_a_template_that_cannot_launch_is_refused(aws, data):
    template = aws.template(**data)
    with aws.gap(), pytest.raises(ClientError, match="valid fully-formed launch template"):
        create(aws, template, MinSize=0)


def test_a_type_that_the_zone_does_not_offer_fails_to_launch(aws):
    name = create(aws, subnets=[aws.subnet(zone="e")])
    with aws.gap():
        (activity,) = aws.autoscaling.describe_scaling_activities(AutoScalingGroupName=name)["Activities"]
        assert "not supported in your requested Availability Zone (us-east-1e)" in activity["StatusMessage"]
        assert describe(aws, name)["Instances"] == []


def test_a_suspended_group_launches_only_once_it_is_resumed(aws):
    name = create(aws)
    aws.autoscaling.suspend_processes(AutoScalingGroupName=name, ScalingProcesses=["Launch"])
    aws.autoscaling.set_desired_capacity(AutoScalingGroupName=name, DesiredCapacity=3)
    with aws.gap():
        assert len(instances(aws, name)) == 1
        aws.autoscaling.resume_processes(AutoScalingGroupName=name)
        assert len(instances(aws, name)) == 3


def test_metrics_are_switched_on_and_off_one_by_one(aws):
    name = create(aws, MinSize=0)
    for metric in ("GroupMinSize", "GroupMaxSize"):
        aws.autoscaling.enable_metrics_collection(AutoScalingGroupName=name, Metrics=[metric], Granularity="1Minute")
    with aws.gap():
        aws.autoscaling.disable_metrics_collection(AutoScalingGroupName=name, Metrics=["GroupMaxSize"])
        assert [each["Metric"] for each in describe(aws, name)["EnabledMetrics"]] == ["GroupMinSize"]


def test_the_first_group_brings_the_service_linked_role(aws):
    arn = describe(aws, create(aws, MinSize=0))["ServiceLinkedRoleARN"]
    with aws.gap():
        assert aws.iam.get_role(RoleName="AWSServiceRoleForAutoScaling")["Role"]["Arn"] == arn


def test_a_spot_group_cannot_have_a_warm_pool(aws):
    name = create(aws, MixedInstancesPolicy=mixed(aws, 0))
    with aws.gap(), pytest.raises(ClientError, match="Spot"):
        aws.autoscaling.put_warm_pool(AutoScalingGroupName=name)


def test_a_lifecycle_hook_has_only_the_target_that_it_was_given(aws):
    name = create(aws, MinSize=0)
    aws.autoscaling.put_lifecycle_hook(
        AutoScalingGroupName=name, LifecycleHookName="drain", LifecycleTransition="autoscaling:EC2_INSTANCE_TERMINATING"
    )
    (hook,) = aws.autoscaling.describe_lifecycle_hooks(AutoScalingGroupName=name)["LifecycleHooks"]
    with aws.gap():
        assert not {"NotificationTargetARN", "RoleARN"} & hook.keys()


def test_a_templates_own_tags_stay_out_of_its_data_and_can_be_edited(aws):
    template = aws.ec2.create_launch_template(
        LaunchTemplateName=aws.name(),
        LaunchTemplateData={"ImageId": aws.image},
        TagSpecifications=[{"ResourceType": "launch-template", "Tags": [{"Key": "a", "Value": "1"}]}],
    )["LaunchTemplate"]["LaunchTemplateId"]
    aws.ec2.create_tags(Resources=[template], Tags=[{"Key": "b", "Value": "2"}])
    (version,) = aws.ec2.describe_launch_template_versions(LaunchTemplateId=template)["LaunchTemplateVersions"]
    (described,) = aws.ec2.describe_launch_templates(LaunchTemplateIds=[template])["LaunchTemplates"]
    with aws.gap():
        assert version["LaunchTemplateData"] == {"ImageId": aws.image}
        assert tags(described) == {"a": "1", "b": "2"}


def test_a_version_inherits_from_its_source(aws):
    version = aws.ec2.create_launch_template_version(
        LaunchTemplateId=aws.template(), SourceVersion="1", LaunchTemplateData={"InstanceType": "t3.small"}
    )["LaunchTemplateVersion"]
    with aws.gap():
        assert version["LaunchTemplateData"] == {"ImageId": aws.image, "InstanceType": "t3.small"}


def test_more_than_fifteen_templates_are_listed(aws):
    templates = [aws.template() for _ in range(16)]
    with aws.gap():
        assert len(aws.ec2.describe_launch_templates(LaunchTemplateIds=templates)["LaunchTemplates"]) == 16


def test_user_data_is_limited_to_sixteen_kilobytes_before_encoding(aws):
    aws.template(UserData=b64encode(b"x" * 16384).decode())
    with aws.gap(), pytest.raises(ClientError, match="limited to 16384 bytes"):
        aws.template(UserData=b64encode(b"x" * 16385).decode())


def test_a_placement_group_is_created_tagged_and_deleted(aws):
    name = aws.name()
    with aws.gap():
        created = aws.ec2.create_placement_group(GroupName=name, Strategy="cluster")["PlacementGroup"]
        aws.ec2.create_tags(Resources=[created["GroupId"]], Tags=[{"Key": "a", "Value": "1"}])
        (group,) = aws.ec2.describe_placement_groups(GroupNames=[name])["PlacementGroups"]
        assert (group["Strategy"], tags(group)) == ("cluster", {"a": "1"})
        aws.ec2.delete_placement_group(GroupName=name)
        with pytest.raises(ClientError, match=r"InvalidPlacementGroup\.Unknown"):
            aws.ec2.describe_placement_groups(GroupNames=[name])


def test_a_terminated_member_is_replaced_unless_the_group_may_shrink(aws):
    name = create(aws, DesiredCapacity=2)

    def terminate(shrink):
        first = describe(aws, name)["Instances"][0]["InstanceId"]
        aws.autoscaling.terminate_instance_in_auto_scaling_group(
            InstanceId=first, ShouldDecrementDesiredCapacity=shrink
        )
        return [each["InstanceId"] == first for each in describe(aws, name)["Instances"]]

    assert terminate(shrink=False) == [False, False]
    assert terminate(shrink=True) == [False]
    with aws.gap(), pytest.raises(ClientError, match="min size"):
        terminate(shrink=True)
