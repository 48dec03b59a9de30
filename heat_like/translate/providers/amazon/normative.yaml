# Normative TOSCA as the types of types.yaml.
compute:
  steps:
    key:
      when: $public_key
      type: Key
      arguments: {name: {$concat: [$prefix, $word, _key]}, key_material: $public_key}
    image:
      lookup: image
      equal: {name: $image_name}
      words: {$first: [$image_words, {$if: [{$not: $image_name}, [al2023-ami-, x86_64]]}]}
    instance_type:
      lookup: instance_type
      equal: {architecture: $image.architecture}
      at_least: {vcpus: $cpus, memory: $memory_gib}
    group:
      when: $rules
      type: Group
      arguments:
        name: {$concat: [$prefix, $word, _group]}
        description: {$concat: [$word, _group]}
        vpc_id: $port.vpc_id
        rules: $rules.ingress
        rules_egress: $rules.egress
  values:
    # A volume is made first, and its server must then be in the same zone.
    fixed_subnet: {$if: [{$all: [$attachments, {$not: $port}]}, $default_network.id]}
    zone: {$first: [$port.zone, $default_network.zone]}
  refuses:
    - fact: spans_networks
      when: $spans_networks
      because: each network is a VPC, and an instance lives in one

rule:
  values:
    entry:
      proto: {$if: [{$equals: [$protocol, igmp]}, "2", {$if: [{$equals: [$protocol, sctp]}, "132", $protocol]}]}
      from_port: {$first: [$first_port, {$if: [$has_ports, 0, -1]}]}
      to_port: {$first: [$last_port, {$if: [$has_ports, 65535, -1]}]}
      cidr_ip: {$if: [{$not: $is_ipv6}, $remote_prefix]}
      cidr_ipv6: {$if: [$is_ipv6, $remote_prefix]}
    has_ports: {$any: [{$equals: [$protocol, tcp]}, {$equals: [$protocol, udp]}]}
    ingress: {$if: [{$equals: [$direction, ingress]}, $entry]}
    egress: {$if: [{$equals: [$direction, egress]}, $entry]}
  refuses:
    - fact: first_port
      when: {$all: [$first_port, {$not: $has_ports}]}
      because: only TCP and UDP are filtered by port

server:
  steps:
    instance:
      type: Instance
      arguments:
        name: $name
        image_id: $compute.image.id
        instance_type: $compute.instance_type.id
        key_name: $compute.key.id
        tags: {metadata: {$as_text: $compute.meta}}
        vpc_subnet_id: $compute.fixed_subnet
        security_groups: {$if: [{$not: $ports}, [$compute.group.id]]}
        network_interfaces_ids: {$each: [$ports.id, {id: $item, device_index: $index}]}
        volumes:
          $if:
            - $compute.disk_gib
            - - device_name: $compute.image.root_device_name
                ebs: {volume_size: {$max: [$compute.disk_gib, $compute.image.root_size]}, delete_on_termination: true}
    eip:
      when: $is_public
      type: Eip
      after: [$instance, $main_port.network.vpc_route_table]
      arguments: {interface: $main_port.id, in_vpc: true}
  values:
    id: $instance.id
    private_ip: {$first: [$main_port.address, $instance.private_address]}
    public_ip: $eip.address
  warns:
    - fact: public_address
      because: Amazon chooses the address; get_attribute gives it

port:
  steps:
    existing_eni:
      when: $is_existing
      lookup: interface
      equal: {id: $port_id, name: $port_name, mac_address: $mac_address, subnet_id: $network.network_id}
    eni:
      when: {$not: $is_existing}
      type: Eni
      arguments:
        name: $name
        subnet_id: $network.id
        private_ip_address: {$pick: [$addresses, 0]}
        secondary_private_ip_addresses: {$each: [$addresses, {$if: [{$not: {$equals: [$index, 0]}}, $item]}]}
        security_groups: [$compute.group.id]
  values:
    id: {$first: [$eni.id, $existing_eni.id]}
    address: {$first: [$eni.address, $existing_eni.address]}
    mac: {$first: [$eni.mac_address, $existing_eni.mac_address]}
    on_network: {$first: [$existing_eni.subnet_id, $network.id]}
    vpc_id: {$first: [$existing_eni.vpc_id, $network.vpc_id]}
    zone: {$first: [$existing_eni.availability_zone, $network.zone]}

network:
  steps:
    existing_subnet:
      when: {$not: $cidr}
      lookup: subnet
      equal: {id: $network_id, name: $network_name, default_for_az: {$if: [$is_default, true]}}
      holds: $holds
    vpc_net:
      when: $is_new
      type: VpcNet
      arguments: {name: {$first: [$network_name, $name]}, cidr_block: $cidr}
    vpc_subnet:
      when: $cidr
      type: VpcSubnet
      arguments: {vpc_id: $vpc_id, cidr: $cidr, tags: {Name: {$first: [$network_name, $name]}}}
    vpc_igw:
      when: {$all: [$is_routed, $is_new]}
      type: VpcIgw
      arguments: {vpc_id: $vpc_id}
    vpc_route_table:
      when: $vpc_igw
      type: VpcRouteTable
      arguments:
        vpc_id: $vpc_id
        subnets: [$id]
        routes: [{dest: 0.0.0.0/0, gateway_id: $vpc_igw.id}]
        tags: {Name: {$concat: [$name, _routes]}}
  values:
    id: {$first: [$vpc_subnet.id, $existing_subnet.id]}
    vpc_id: {$first: [$vpc_net.id, $existing_subnet.vpc_id, $network_id]}
    zone: {$first: [$vpc_subnet.availability_zone, $existing_subnet.availability_zone]}
  refuses:
    - fact: ip_version
      when: {$equals: [$ip_version, 6]}
      because: Amazon chooses a VPC's IPv6 block
    - fact: dhcp_enabled
      when: {$equals: [$dhcp_enabled, false]}
      because: a VPC always has DHCP
    - fact: gateway_ip
      when: {$all: [$gateway_ip, {$not: $has_usual_gateway}]}
      because: a subnet's gateway is always its first address
  # Clouni's templates for both clouds have these, so they cannot be errors.
  warns:
    - {fact: start_ip, because: a subnet gives out all its addresses}
    - {fact: end_ip, because: a subnet gives out all its addresses}
    - {fact: network_type, because: a VPC has no type}

volume:
  steps:
    vol:
      when: {$not: $volume_id}
      type: Vol
      arguments:
        name: $name
        volume_size: $size_gib
        snapshot: $snapshot_id
        volume_type: gp3
        zone: {$first: [$compute.zone, $default_network.zone]}
  values:
    id: {$first: [$vol.id, $volume_id]}

attachment:
  steps:
    vol_attachment:
      type: VolAttachment
      arguments: {instance: $server.id, id: $volume.id, device_name: {$first: [$device, $usual_device]}}
  warns:
    - fact: location
      when: $needs_mounting
      because: the volume is attached, and an operation must mount it
