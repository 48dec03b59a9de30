"""AWS::EC2::Instance."""

import base64
from typing import Any

from heat_like.resources.amazon.api import Aws, Object, given
from heat_like.resources.amazon.base import Names, previously
from heat_like.resources.amazon.ec2 import launch
from heat_like.resources.amazon.ec2.base import AfterGateways, Ec2Object, group_id
from heat_like.resources.amazon.ec2.interfaces import fixed_addresses, groups_as_written
from heat_like.resources.amazon.ec2.kinds import INSTANCES
from heat_like.resources.amazon.ec2.networks import host_names
from heat_like.resources.amazon.ec2.volumes import attachment, detach
from heat_like.resources.amazon.fields import at_least_one, at_most_one, described
from heat_like.resources.amazon.refusals import explain
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.amazon.values import dig, picked, rekeyed
from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed, TryAgain
from heat_like.resources.schema import Attribute
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown

# For ModifyInstanceAttribute, each with the value that undoes it.
_WHILE_RUNNING = {"DisableApiTermination": False, "InstanceInitiatedShutdownBehavior": "stop", "SourceDestCheck": True}
_WHILE_STOPPED = {"InstanceType": None, "EbsOptimized": False, "KernelId": None, "RamdiskId": None}
_ON_HOSTS = ("Affinity", "HostId", "Tenancy")
_RESTARTING = {*_WHILE_STOPPED, *_ON_HOSTS, "PrivateDnsNameOptions", "UserData"}
# DescribeInstances leaves these out.
_ASKED_APART = ("DisableApiTermination", "InstanceInitiatedShutdownBehavior", "UserData")
# In the data: that an update has stopped it and owes it a start, and the token of the step that has sent a start.
_OWES_START, _STARTED_BY = "owes_start", "started_by"


class Instance(Ec2Object, AfterGateways):
    """A virtual machine."""

    kind, properties, is_deleted_slowly = INSTANCES, launch.PROPERTIES, True
    # Protected only at the end, so that one whose create fails can be deleted.
    after_create = ("SourceDestCheck", "Volumes", "DisableApiTermination")
    write_only = ("BlockDeviceMappings", "PropagateTagsToVolumeOnCreation")
    attributes = {
        **described(
            AvailabilityZone="The name of its zone.",
            AvailabilityZoneId="The id of its zone.",
            InstanceId="Its id.",
            PrivateDnsName="Its private host name.",
            PrivateIp="Its private address.",
            SubnetId="Its subnet.",
            VpcId="Its VPC.",
        ),
        "PublicDnsName": Attribute("Its public host name.", live=True),
        "PublicIp": Attribute("Its public address.", live=True),
        "State": Attribute("The Code and Name of its state.", live=True),
        "State.Code": Attribute("Its state as a number.", live=True),
        "State.Name": Attribute("Its state, such as running.", live=True),
    }
    paths = {
        **{name: f"Placement.{name}" for name in ("AvailabilityZone", "AvailabilityZoneId", *_ON_HOSTS)},
        "PrivateIp": "PrivateIpAddress",
        "PublicIp": "PublicIpAddress",
    }

    def validate(self, properties: dict[str, Any]) -> None:
        at_least_one(properties, "ImageId", "LaunchTemplate")
        at_most_one(properties, "NetworkInterfaces", "SubnetId")
        launch.user_data(properties["UserData"])

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """A `Tenancy` to or from `default` replaces it, as does a disk's change other than `DeleteOnTermination`."""
        tenancies = {old.get("Tenancy") or "default", new.get("Tenancy") or "default"}
        replaces = {
            "BlockDeviceMappings": _disks(old) != _disks(new),
            "Tenancy": len(tenancies) > 1 and "default" in tenancies,
        }
        return super().replacing_properties(old, new) + [name for name, does in replaces.items() if does]

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return bool(_held(old) & _held(new))

    def make(self, aws: Aws, step: Step) -> str:
        answer = self.send(aws, step, "run_instances", **launch.launch_arguments(aws, step))
        return str(answer["Instances"][0]["InstanceId"])

    def state(self, found: Object) -> str:
        return str(found["State"]["Name"])

    def has_ended(self, found: Object) -> bool:
        return self.state(found) == "terminated"

    def fault(self, found: Object) -> str | None:
        return _words(found) if self.state(found) in ("shutting-down", "terminated") else None

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.ec2.maybe("terminate_instances", InstanceIds=[step.physical_id])

    def suspend(self, step: Step) -> Progress:
        return self._reach("stopped", step, self.require(step)) or Done()

    def resume(self, step: Step) -> Progress:
        return self._reach("running", step, self.require(step)) or Done()

    poll_suspend, poll_resume = suspend, resume

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        values, instance_id = step.properties, found["InstanceId"]
        if name in _ASKED_APART:
            attribute = name[0].lower() + name[1:]
            answer = aws.ec2.call("describe_instance_attribute", InstanceId=instance_id, Attribute=attribute)
            return dig(answer, f"{name}.Value")
        match name:
            case "CreditSpecification":
                key = "InstanceCreditSpecifications"
                listed = aws.ec2.list("describe_instance_credit_specifications", key, InstanceIds=[instance_id])
                return {"CPUCredits": listed[0]["CpuCredits"]} if listed else None
            case "IamInstanceProfile":
                arn = dig(_profile_link(aws, instance_id), "IamInstanceProfile.Arn")
                return arn if arn in (None, values[name]) else arn.rpartition("/")[2]
            case "Monitoring":
                return dig(found, "Monitoring.State") in ("enabled", "pending")
            case "SecurityGroupIds":
                others = values["SecurityGroups"] or []
                if not values[name]:  # then its interfaces or a launch template choose
                    return []
                groups = groups_as_written(values[name] + others, found["SecurityGroups"])
                return [group for group in groups if group in values[name] or group not in others]
            case "Volumes":  # others are its own disks, or those of AWS::EC2::VolumeAttachment
                links = [attachment(aws, volume["VolumeId"], instance_id) for volume in values[name]]
                return [picked(link, "Device", "VolumeId") for link in links if link]
            case "PublicIp" | "PublicDnsName":
                return super().read(aws, step, found, name) or ""
        return super().read(aws, step, found, name)

    def is_same(self, name: str, wanted: Any, actual: Any) -> bool:
        if name == "UserData":
            return _encoded(wanted) == (actual or "")
        return super().is_same(name, wanted, actual)

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> NotYet | None:
        restarting = {name for name in _RESTARTING.intersection(names) if self._differs(aws, step, found, name)}
        if restarting and step.data.get(_STARTED_BY) != step.token:
            if self.state(found) == "running" and not step.data.get(_OWES_START):
                return NotYet(data=step.data | {_OWES_START: True}, after=0)
            if waiting := self._reach("stopped", step, found):
                return waiting
            try:
                _change_stopped(aws, step, restarting)
            except Exception as error:
                if step.data.get(_OWES_START) and not isinstance(explain(error), TryAgain):
                    aws.ec2.call("start_instances", InstanceIds=[step.physical_id])
                raise
        if step.data.get(_OWES_START):
            return self._reach("running", step, found) or NotYet(data=step.data | {_OWES_START: False}, after=0)
        if "Volumes" in names and (waiting := _attach_volumes(aws, step)):
            return waiting
        _change_running(aws, step, found, names)
        return None

    def _differs(self, aws: Aws, step: Step, found: Object, name: str) -> bool:
        """Spares it a restart for a value that it has already, or that is left to EC2 from now on."""
        undone: Object = _WHILE_STOPPED | {"UserData": "", "PrivateDnsNameOptions": host_names(None)}
        wanted = undone.get(name) if step.properties[name] is None else step.properties[name]
        return not self.is_same(name, wanted, self.read(aws, step, found, name))

    def _reach(self, goal: str, step: Step, found: Object) -> NotYet | None:
        ec2, state = connect(step.login).ec2, self.state(found)
        if fault := self.fault(found):
            raise StepFailed(fault)
        if state == goal:
            return None
        if state == "running":
            ec2.call("stop_instances", InstanceIds=[step.physical_id])
        elif state == "stopped" and step.data.get(_STARTED_BY) != step.token:
            ec2.call("start_instances", InstanceIds=[step.physical_id])
            return NotYet(data=step.data | {_STARTED_BY: step.token}, waiting_for="the instance to start")
        elif state == "stopped":  # the start has failed, or is not listed yet
            raise TryAgain(_words(found))
        return NotYet(waiting_for=f"the instance, which is {state}")


def _encoded(user_data: str | None) -> str:
    """Without the line breaks that it may have been written with."""
    return base64.b64encode(launch.user_data(user_data)).decode()


def _words(found: Object) -> str:
    return f"the instance is {found['State']['Name']}: {dig(found, 'StateReason.Message') or 'EC2 gives no reason'}"


def _disks(properties: Object) -> Any:
    if holds_unknown(devices := properties.get("BlockDeviceMappings") or []):
        return UNKNOWN
    return {
        one["DeviceName"]: given(one | {"Ebs": (one.get("Ebs") or {}) | {"DeleteOnTermination": None}})
        for one in devices
    }


def _held(properties: Object) -> set[Any]:
    """What only one instance can have: volumes, interfaces, and addresses in a subnet."""
    listed = [properties.get(name) for name in ("Volumes", "NetworkInterfaces")]
    parts = [properties, *(one for some in listed if isinstance(some, list) for one in some if isinstance(one, dict))]
    ids = {part.get(key) for part in parts for key in ("VolumeId", "NetworkInterfaceId")} - {None, "", UNKNOWN}
    return ids | {(part.get("SubnetId"), address) for part in parts for address in fixed_addresses(part)}


def _modify(aws: Aws, step: Step, **change: Any) -> None:
    aws.ec2.call("modify_instance_attribute", InstanceId=step.physical_id, **change)


def _set_attributes(aws: Aws, step: Step, undone: Object, names: Names) -> None:
    for name in undone.keys() & names:
        value = undone[name] if step.properties[name] is None else step.properties[name]
        _modify(aws, step, **{name.removesuffix("Id"): {"Value": value}})


def _change_stopped(aws: Aws, step: Step, names: set[str]) -> None:
    values = step.properties
    _set_attributes(aws, step, _WHILE_STOPPED, names)
    if "UserData" in names:
        text = _encoded(values["UserData"])
        _modify(aws, step, **({"Attribute": "userData", "Value": text} if text else {"UserData": {"Value": b""}}))
    if names.intersection(_ON_HOSTS):
        aws.ec2.call("modify_instance_placement", InstanceId=step.physical_id, **picked(values, *_ON_HOSTS))
    if "PrivateDnsNameOptions" in names:
        options = rekeyed(host_names(values["PrivateDnsNameOptions"]), HostnameType="PrivateDnsHostnameType")
        aws.ec2.call("modify_private_dns_name_options", InstanceId=step.physical_id, **options)


def _change_running(aws: Aws, step: Step, found: Object, names: Names) -> None:
    values, instance_id = step.properties, step.physical_id
    _set_attributes(aws, step, _WHILE_RUNNING, names)
    if "SecurityGroupIds" in names:
        vpc_id = found.get("VpcId")
        _modify(aws, step, Groups=launch.group_ids(aws, values, vpc_id) or [group_id(aws, "default", vpc_id)])
    if "BlockDeviceMappings" in names:
        for device in values["BlockDeviceMappings"] or ():
            if device["Ebs"]:
                ebs = {"DeleteOnTermination": device["Ebs"]["DeleteOnTermination"] is not False}
                _modify(aws, step, BlockDeviceMappings=[{"DeviceName": device["DeviceName"], "Ebs": ebs}])
    if "Monitoring" in names:
        aws.ec2.call("monitor_instances" if values["Monitoring"] else "unmonitor_instances", InstanceIds=[instance_id])
    if "MetadataOptions" in names and (options := given(values["MetadataOptions"])):
        aws.ec2.call("modify_instance_metadata_options", InstanceId=instance_id, **options)
    if "CreditSpecification" in names and (credits := dig(values, "CreditSpecification.CPUCredits")):
        change = {"InstanceId": instance_id, "CpuCredits": credits}
        answer = aws.ec2.call("modify_instance_credit_specification", InstanceCreditSpecifications=[change])
        for refusal in answer.get("UnsuccessfulInstanceCreditSpecifications", ()):
            raise StepFailed(refusal["Error"]["Message"])
    if "IamInstanceProfile" in names:
        _set_profile(aws, found["InstanceId"], values["IamInstanceProfile"])


def _profile_link(aws: Aws, instance_id: str) -> Object | None:
    filters = [{"Name": "instance-id", "Values": [instance_id]}]
    links = aws.ec2.list(
        "describe_iam_instance_profile_associations", "IamInstanceProfileAssociations", Filters=filters
    )
    return next((link for link in links if link["State"].startswith("associat")), None)


def _set_profile(aws: Aws, instance_id: str, name: str | None) -> None:
    link_id = dig(_profile_link(aws, instance_id), "AssociationId")
    if name and link_id:
        operation = "replace_iam_instance_profile_association"
        aws.ec2.call(operation, AssociationId=link_id, IamInstanceProfile=launch.profile(name))
    elif name:
        aws.ec2.call("associate_iam_instance_profile", InstanceId=instance_id, IamInstanceProfile=launch.profile(name))
    elif link_id:
        aws.ec2.maybe("disassociate_iam_instance_profile", AssociationId=link_id)


def _attach_volumes(aws: Aws, step: Step) -> NotYet | None:
    instance_id, wanted = str(step.physical_id), step.properties["Volumes"] or []
    for volume in previously(step, "Volumes") or ():
        link = attachment(aws, volume["VolumeId"], instance_id)
        if link and picked(link, "Device", "VolumeId") not in wanted:
            detach(aws, link)
            return NotYet(waiting_for=f"{volume['VolumeId']} to be detached")
    waiting = None
    for volume in wanted:
        link = attachment(aws, volume["VolumeId"], instance_id)
        if link is None:
            aws.ec2.call("attach_volume", InstanceId=instance_id, **volume)
        if link is None or link["State"] == "attaching":
            waiting = NotYet(waiting_for=f"{volume['VolumeId']} to be attached")
    return waiting
