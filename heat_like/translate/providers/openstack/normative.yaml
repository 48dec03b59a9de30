# Normative TOSCA as the types of types.yaml.
compute:
  steps:
    keypair:
      when: $public_key
      type: Keypair
      arguments: {name: {$concat: [$prefix, $word, _keypair]}, public_key: $public_key}
    image:
      lookup: image
      equal: {name: $image_name}
      words: $image_words
    flavor:
      lookup: flavor
      at_least:
        vcpus: $cpus
        ram: {$max: [$memory_mib, $image.min_ram]}
        disk: {$max: [$disk_gib, $image.min_disk]}
    security_group:
      when: $rules
      type: SecurityGroup
      arguments: {name: {$concat: [$name, _security_group]}}

rule:
  steps:
    security_group_rule:
      type: SecurityGroupRule
      arguments:
        security_group: $compute.security_group.id
        direction: $direction
        ether_type: {$if: [$is_ipv6, IPv6]}
        protocol: $protocol
        port_range_min: $first_port
        port_range_max: $last_port
        remote_ip_prefix: $remote_prefix

server:
  steps:
    server:
      type: Server
      arguments:
        name: $name
        image: $compute.image.id
        flavor: $compute.flavor.id
        key_name: $compute.keypair.id
        metadata: {$as_map: $compute.meta}
        nics: $ports.nic
        security_groups: {$if: [{$not: $ports}, [$compute.security_group.id]]}
        auto_ip: false
    public_network:
      when: $is_public
      lookup: network
      equal: {is_router_external: true}
      holds: $public_pool_address
    floating_ip:
      when: $is_public
      type: FloatingIp
      after: $main_port.network.router
      arguments:
        server: $server.id
        port: $main_port.id
        fixed_address: $main_port.address
        network: $public_network.id
        floating_ip_address: $public_address
  values:
    id: $server.id
    private_ip: {$first: [$main_port.address, $server.private_address]}
    public_ip: $floating_ip.address

port:
  steps:
    existing_port:
      when: $is_existing
      lookup: port
      equal: {id: $port_id, name: $port_name, mac_address: $mac_address, network_id: $network.network_id}
    port:
      when: {$not: $is_existing}
      type: Port
      after: $network.subnet
      arguments:
        name: $name
        network: $network.id
        fixed_ips: {$each: [$addresses, {ip_address: $item}]}
        security_groups: [$compute.security_group.id]
        is_port_security_enabled: {$if: [{$all: [$is_loose, {$not: $compute.rules}]}, false]}
  values:
    id: {$first: [$port.id, $existing_port.id]}
    address: {$first: [$port.address, $existing_port.address]}
    mac: {$first: [$port.mac_address, $existing_port.mac_address]}
    on_network: {$first: [$port.network_id, $existing_port.network_id]}
    nic: {port-id: $id}

network:
  steps:
    existing_network:
      when: {$any: [$is_default, $holds]}
      lookup: network
      equal: {id: $network_id, name: $network_name, is_router_external: {$if: [$is_default, false]}}
      holds: $holds
    network:
      when: $is_new
      type: Network
      arguments:
        name: {$first: [$network_name, $name]}
        provider_network_type: $network_type
        provider_physical_network: $physical_network
        provider_segmentation_id: $segmentation_id
    subnet:
      when: $cidr
      type: Subnet
      arguments:
        name: {$concat: [{$first: [$network_name, $name]}, _subnet]}
        network: $id
        cidr: $cidr
        ip_version: $ip_version
        allocation_pool_start: $start_ip
        allocation_pool_end: $end_ip
        gateway_ip: $gateway_ip
        is_dhcp_enabled: $dhcp_enabled
    public_network:
      when: $is_routed
      lookup: network
      equal: {is_router_external: true}
      holds: $public_pool_address
    router:
      when: $is_routed
      type: Router
      arguments:
        name: {$concat: [$name, _router]}
        network: $public_network.id
        interfaces: [$subnet.id]
  values:
    id: {$first: [$network.id, $existing_network.id, $network_id, $network_name]}
    subnet_id: $subnet.id

volume:
  steps:
    volume:
      when: {$not: $volume_id}
      type: Volume
      arguments: {name: $name, size: $size_gib, snapshot: $snapshot_id}
  values:
    id: {$first: [$volume.id, $volume_id]}

attachment:
  steps:
    server_volume:
      type: ServerVolume
      arguments: {server: $server.id, volume: $volume.id, device: $device}
  warns:
    - fact: location
      when: $needs_mounting
      because: the volume is attached, and an operation must mount it
