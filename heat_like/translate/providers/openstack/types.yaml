# The node types openstack.nodes.*. Their arguments are those of the modules of openstack.cloud.
title: OpenStack
common_arguments: [api_timeout, auth, auth_type, ca_cert, client_cert, client_key, cloud, interface, region_name, timeout,
                   validate_certs, wait]

lookups:
  flavor: {names: [id, name], minimums: [vcpus, ram, disk]}
  image: {names: [id, name], attributes: [min_ram, min_disk]}
  network: {names: [id, name]}
  subnet: {names: [id, name]}
  port: {names: [id, name], attributes: [address, mac_address, network_id]}
  router: {names: [id, name]}
  security_group: {names: [id, name]}
  keypair: {names: [id, name]}
  server: {names: [id, name]}
  volume: {names: [id, name]}

types:
  Server:
    arguments: [name, auto_ip, availability_zone, boot_from_volume, config_drive, delete_ips, description,
                flavor_include, flavor_ram, floating_ip_pools, floating_ips, image_exclude, metadata, nics, reuse_ips,
                scheduler_hints, tags, terminate_volume, userdata, volume_size]
    requirements: {image: image, flavor: flavor, key_name: keypair, network: network, security_groups: security_group,
                   boot_volume: volume, volumes: volume}
    lists: [security_groups, volumes]
    formerly: {meta: metadata, auto_floating_ip: auto_ip, public_ip: auto_ip, root_volume: boot_volume,
               delete_fip: delete_ips}
    attributes: [private_address]
    host: {private_address: private_address, public_address: FloatingIp.server.address}
  Keypair:
    arguments: [name, public_key, public_key_file]
  FloatingIp:
    # `port` is the server's port that it leads to. The module finds that by `fixed_address`.
    arguments: [floating_ip_address, fixed_address, purge, reuse, port]
    requirements: {server: server, network: network, nat_destination: network}
    formerly: {fixed_ip_address: fixed_address, fixed_network: nat_destination, internal_network: nat_destination}
    attributes: [address]
  Port:
    arguments: [name, allowed_address_pairs, binding_profile, binding_vnic_type, description, device_id, device_owner,
                dns_domain, dns_name, extra_dhcp_opts, fixed_ips, is_admin_state_up, is_port_security_enabled,
                mac_address, no_security_groups]
    requirements: {network: network, security_groups: security_group}
    lists: [security_groups]
    formerly: {vnic_type: binding_vnic_type, admin_state_up: is_admin_state_up,
               port_security_enabled: is_port_security_enabled}
    attributes: [address, mac_address, network_id]
  Network:
    arguments: [name, admin_state_up, dns_domain, external, is_default, mtu, port_security_enabled, project,
                provider_network_type, provider_physical_network, provider_segmentation_id, shared, tags]
  Subnet:
    arguments: [name, allocation_pool_end, allocation_pool_start, allocation_pools, cidr, description,
                disable_gateway_ip, dns_nameservers, extra_attrs, gateway_ip, host_routes, ip_version,
                ipv6_address_mode, ipv6_ra_mode, is_dhcp_enabled, prefix_length, project, subnet_pool, tags,
                use_default_subnet_pool]
    requirements: {network: network}
    formerly: {network_name: network, enable_dhcp: is_dhcp_enabled, no_gateway_ip: disable_gateway_ip,
               extra_specs: extra_attrs, use_default_subnetpool: use_default_subnet_pool}
  Router:
    arguments: [name, enable_snat, external_fixed_ips, external_gateway_info, is_admin_state_up, project, tags]
    requirements: {network: network, interfaces: subnet}
    lists: [interfaces]
    formerly: {admin_state_up: is_admin_state_up}
  SecurityGroup:
    arguments: [name, description, project, security_group_rules, stateful]
  SecurityGroupRule:
    arguments: [description, direction, ether_type, port_range_max, port_range_min, project, protocol, remote_ip_prefix]
    requirements: {security_group: security_group, remote_group: security_group}
    formerly: {ethertype: ether_type}
  Volume:
    arguments: [name, availability_zone, description, is_bootable, is_multiattach, metadata, scheduler_hints, size,
                snapshot, volume_type]
    requirements: {image: image, volume: volume}
    formerly: {display_name: name, display_description: description, snapshot_id: snapshot, bootable: is_bootable}
  ServerVolume:
    arguments: [device]
    requirements: {server: server, volume: volume}
  Image:
    arguments: [name, checksum, container_format, disk_format, filename, id, import_method, is_protected, is_public,
                kernel, min_disk, min_ram, owner, properties, ramdisk, tags, uri, use_import, visibility, volume]
    formerly: {protected: is_protected}
  Flavor:
    arguments: [name, description, disk, ephemeral, extra_specs, id, is_public, ram, rxtx_factor, swap, vcpus]
    formerly: {flavorid: id}

  # Only Ansible makes those from here on.
  ServerGroup:
    arguments: [name, policy, rules]
    formerly: {policies: policy}
  VolumeSnapshot:
    arguments: [name, description, force]
    requirements: {volume: volume}
    formerly: {display_name: name, display_description: description}
  Stack:
    arguments: [name, environment, parameters, rollback, tags, template]
    formerly: {tag: tags}
  KeystoneDomain:
    arguments: [name, description, is_enabled]
    formerly: {enabled: is_enabled}
  KeystoneRole:
    arguments: [name, description, domain_id]
  Project:
    arguments: [name, description, domain, extra_specs, is_enabled]
    formerly: {domain_id: domain, enabled: is_enabled}
  User:
    arguments: [name, default_project, description, domain, email, is_enabled, password, update_password]
    formerly: {enabled: is_enabled}
  Group:
    arguments: [name, description, domain_id]
  Ironic:
    arguments: [name, chassis_id, driver, driver_info, id, nics, properties, resource_class]
    formerly: {uuid: id, chassis_uuid: chassis_id}
  Loadbalancer:
    arguments: [name, assign_floating_ip, delete_floating_ip, description, flavor, floating_ip_address,
                floating_ip_network, vip_address]
    requirements: {vip_network: network, vip_subnet: subnet, vip_port: port}
    formerly: {auto_public_ip: assign_floating_ip, delete_public_ip: delete_floating_ip,
               public_ip_address: floating_ip_address, public_network: floating_ip_network}
  Listener:
    arguments: [name, description, load_balancer, protocol, protocol_port]
    formerly: {loadbalancer: load_balancer}
  Pool:
    arguments: [name, description, lb_algorithm, listener, loadbalancer, protocol]
  Member:
    arguments: [name, address, monitor_address, monitor_port, pool, protocol_port, weight]
    requirements: {subnet_id: subnet}
