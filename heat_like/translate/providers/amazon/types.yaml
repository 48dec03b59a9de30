# The node types amazon.nodes.*. Their arguments are those of the modules of amazon.aws.
title: Amazon
common_arguments: [access_key, aws_ca_bundle, aws_config, endpoint_url, profile, purge_tags, region, secret_key,
                   session_token, tags, validate_certs]

# Fields are EC2's, in snake case. `id` is the object's own, and `name` may be its tag Name.
lookups:
  # `memory` is in GiB, and `storage` in GB.
  instance_type: {names: [id, name, instance_type], minimums: [vcpus, memory, storage]}
  image: {names: [id, image_id], attributes: [architecture, root_device_name, root_size]}
  vpc: {names: [id, vpc_id]}
  subnet: {names: [id, subnet_id], attributes: [vpc_id, availability_zone]}
  interface: {names: [id, network_interface_id], attributes: [address, mac_address, subnet_id, vpc_id, availability_zone]}
  group: {names: [id, group_id]}
  key: {names: [id, name, key_name]}
  instance: {names: [id, instance_id]}

types:
  Instance:
    arguments: [name, availability_zone, cpu_credit_specification, cpu_options, detailed_monitoring, ebs_optimized,
                filters, hibernation_options, iam_instance_profile, image, instance_initiated_shutdown_behavior,
                launch_template, license_specifications, metadata_options, network, network_interfaces,
                network_interfaces_ids, placement, source_dest_check, termination_protection, user_data, volumes, wait,
                wait_timeout]
    requirements: {image_id: image, instance_type: instance_type, key_name: key, vpc_subnet_id: subnet,
                   security_group: group, security_groups: group}
    lists: [security_groups]
    formerly: {instance_role: iam_instance_profile, subnet_id: vpc_subnet_id}
    attributes: [private_address, public_address]
    host: {private_address: private_address, public_address: Eip.device_id.address}
  Key:
    arguments: [name, force, key_material, key_type]
  Group:
    arguments: [name, description, purge_rules, purge_rules_egress, rules, rules_egress]
    requirements: {vpc_id: vpc}
  VpcNet:
    arguments: [name, cidr_block, dhcp_opts_id, dns_hostnames, dns_support, ipv6_cidr, multi_ok, purge_cidrs, tenancy]
  VpcSubnet:
    arguments: [assign_instances_ipv6, az, cidr, ipv6_cidr, map_public, outpost_arn, wait, wait_timeout]
    requirements: {vpc_id: vpc}
    attributes: [availability_zone]
  VpcIgw:
    requirements: {vpc_id: vpc}
  VpcRouteTable:
    arguments: [propagating_vgw_ids, routes]
    requirements: {vpc_id: vpc, subnets: subnet}
    lists: [subnets]
  Eni:
    arguments: [name, attached, delete_on_termination, description, device_index, private_ip_address,
                secondary_private_ip_address_count, secondary_private_ip_addresses, source_dest_check]
    requirements: {subnet_id: subnet, security_groups: group, instance_id: instance}
    lists: [security_groups]
    attributes: [address, mac_address]
  Eip:
    # `interface` takes the place of `device_id` for an address that leads to a network interface.
    arguments: [allow_reassociation, in_vpc, private_ip_address, public_ip, public_ipv4_pool,
                release_on_disassociation, reuse_existing_ip_allowed]
    requirements: {device_id: instance, interface: interface}
    formerly: {ip: public_ip, instance_id: device_id}
    attributes: [address]
  Vol:
    arguments: [name, encrypted, iops, kms_key_id, multi_attach, snapshot, throughput, volume_size, volume_type, zone]
    formerly: {availability_zone: zone}
  VolAttachment:
    arguments: [id, device_name]
    requirements: {instance: instance}
  Ami:
    arguments: [name, architecture, boot_mode, delete_snapshot, description, device_mapping, enhanced_networking,
                image_location, kernel_id, launch_permissions, no_reboot, ramdisk_id, root_device_name,
                virtualization_type, wait, wait_timeout]
    requirements: {instance_id: instance}
