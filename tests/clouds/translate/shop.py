"""Reads examples/any-cloud/shop.yaml, and the public addresses in use, back from each cloud's own API."""

from pathlib import Path

from heat_like.resources.openstack import api as apis
from tests.clouds.amazon.cloud import Account
from tests.clouds.openstack.cloud import OpenStack

SHOP = Path(__file__).parents[3] / "examples" / "any-cloud" / "shop.yaml"


def check(cloud):
    """Gives the addresses of the database and of the web server."""
    read = _openstack if isinstance(cloud, OpenStack) else _amazon if isinstance(cloud, Account) else _kubernetes
    return read(cloud)


def public_addresses(cloud):
    if cloud.provider == "amazon":
        return {one["PublicIp"] for one in cloud.all("ec2", "describe_addresses", "Addresses[?NetworkInterfaceId]")}
    found = cloud.api.list(apis.FLOATING_IPS, project_id=cloud.project_id)
    return {one["floating_ip_address"] for one in found if one["port_id"]}


def _openstack(cloud):
    api, own = cloud.api, {"project_id": cloud.project_id}
    (network,), (subnet,) = api.list(apis.NETWORKS, **own), api.list(apis.SUBNETS, **own)
    assert (network["name"], subnet["cidr"], subnet["network_id"]) == ("shop", "192.168.56.0/24", network["id"])
    servers = {server["name"]: server for server in api.list(apis.SERVERS)}
    assert {name: (one["status"], one["flavor"]["original_name"]) for name, one in servers.items()} == {
        "web": ("ACTIVE", "m1.tiny"),
        "database": ("ACTIVE", "m1.small"),
    }
    assert servers["web"]["metadata"] == {"role": "web"}
    addresses, opened = {}, {}
    for name, server in servers.items():
        (port,) = api.list(apis.PORTS, device_id=server["id"])
        (group,) = port["security_groups"]
        rules = api.list(apis.SECURITY_GROUP_RULES, security_group_id=group, direction="ingress")
        opened[name] = sorted((one["protocol"], one["port_range_min"], one["port_range_max"]) for one in rules)
        addresses[name] = port["fixed_ips"][0]["ip_address"]
        assert port["network_id"] == network["id"]
    assert opened == {"web": [("tcp", 443, 443), ("tcp", 8080, 8080)], "database": [("tcp", 5432, 5432)]}
    (volume,) = api.list(apis.VOLUMES)
    attached = [one["server_id"] for one in volume["attachments"]]
    assert (volume["name"], volume["size"], attached) == ("shop-data", 1, [servers["database"]["id"]])
    assert addresses["database"] == "192.168.56.100"
    return addresses["database"], addresses["web"]


def _amazon(account):
    def named(name):
        return [{"Name": "tag:Name", "Values": [name]}]

    (vpc,) = account.all("ec2", "describe_vpcs", "Vpcs", Filters=named("shop"))
    (subnet,) = account.all("ec2", "describe_subnets", "Subnets", Filters=named("shop"))
    assert (vpc["CidrBlock"], subnet["CidrBlock"], subnet["VpcId"]) == (*["192.168.56.0/24"] * 2, vpc["VpcId"])
    addresses, opened, instances = {}, {}, {}
    for name, least in (("web", 477), ("database", 1024)):
        running = "Reservations[].Instances[?State.Name == 'running'][]"
        (instances[name],) = account.all("ec2", "describe_instances", running, Filters=named(name))
        types = {"InstanceTypes": [instances[name]["InstanceType"]]}
        (size,) = account.all("ec2", "describe_instance_types", "InstanceTypes", **types)
        assert (size["VCpuInfo"]["DefaultVCpus"], size["MemoryInfo"]["SizeInMiB"]) == (1, max(least, 512))
        (image,) = account.all("ec2", "describe_images", "Images", ImageIds=[instances[name]["ImageId"]])
        assert "ubuntu" in f"{image['Name']} {image.get('Description')}".lower()
        (attached,) = instances[name]["NetworkInterfaces"]
        ids = {"NetworkInterfaceIds": [attached["NetworkInterfaceId"]]}
        (interface,) = account.all("ec2", "describe_network_interfaces", "NetworkInterfaces", **ids)
        groups = {"GroupIds": [group["GroupId"] for group in interface["Groups"]]}
        rules = account.all("ec2", "describe_security_groups", "SecurityGroups[].IpPermissions[]", **groups)
        opened[name] = sorted((one["IpProtocol"], one["FromPort"], one["ToPort"]) for one in rules if "FromPort" in one)
        addresses[name] = interface["PrivateIpAddress"]
        assert interface["SubnetId"] == subnet["SubnetId"]
    assert opened == {"web": [("tcp", 443, 443), ("tcp", 8080, 8080)], "database": [("tcp", 5432, 5432)]}
    assert {"Key": "metadata", "Value": "role=web"} in instances["web"]["Tags"]
    (volume,) = account.all("ec2", "describe_volumes", "Volumes", Filters=named("shop-data"))
    attached = [(one["InstanceId"], one["Device"]) for one in volume["Attachments"]]
    assert (volume["Size"], attached) == (1, [(instances["database"]["InstanceId"], "/dev/sdf")])
    assert addresses["database"] == "192.168.56.100"
    return addresses["database"], addresses["web"]


def _kubernetes(cluster):
    services = {name: cluster.get("Service", f"{name}-service")["spec"] for name in ("database", "web")}
    pods = {name: cluster.get("Deployment", f"{name}-deployment")["spec"]["template"] for name in services}
    assert {name: sorted(port["port"] for port in one["ports"]) for name, one in services.items()} == {
        "web": [443, 8080],
        "database": [5432],
    }
    assert all(services[name]["selector"] == pods[name]["metadata"]["labels"] for name in services)
    (web,), (database,) = (pods[name]["spec"]["containers"] for name in ("web", "database"))
    assert (web["image"], web["resources"]["limits"]) == ("ubuntu", {"cpu": "1", "memory": "500M"})
    assert database["volumeDevices"] == [{"name": "data", "devicePath": "/dev/sdf"}]
    (volume,) = pods["database"]["spec"]["volumes"]
    claim = cluster.get("PersistentVolumeClaim", volume["persistentVolumeClaim"]["claimName"])
    assert claim["spec"]["resources"]["requests"] == {"storage": "1Gi"}
    return services["database"]["clusterIP"], services["web"]["clusterIP"]
