# The types and look-ups of types.yaml as modules of Ansible. OpenStack's ansible.yaml explains the keys.
connection: [access_key, aws_ca_bundle, aws_config, endpoint_url, profile, region, secret_key, session_token,
             validate_certs]

usual:
  attributes: {id: OBJECT.id}
  key: {name: $name}
  find: {uid: id}

types:
  Instance:
    module: amazon.aws.ec2_instance
    object: RESULT.instances[0]
    defaults:
      # The module's own filters would miss the instance once its image is gone, and make a second one.
      filters: &living {"tag:Name": $name, instance-state-name: &states [pending, running, stopping, stopped]}
    attributes:
      id: OBJECT.instance_id
      private_address: OBJECT.private_ip_address | default(none)
      public_address: OBJECT.public_ip_address | default(none)
    key: {filters: {$first: [$filters, *living]}}
    find:
      module: amazon.aws.ec2_instance_info
      arguments: {filters: "{{ KEY.filters }}"}
      objects: RESULT.instances
      uid: instance_id
    delete: {arguments: {filters: {instance-id: "{{ item }}", instance-state-name: *states}}}

  Key:
    module: amazon.aws.ec2_key
    object: RESULT.key
    attributes: {id: OBJECT.name}
    uid: OBJECT.id
    find:
      module: amazon.aws.ec2_key_info
      objects: RESULT.keypairs
      matching: OBJECTS | selectattr('key_name', 'eq', KEY.name | string)
      uid: key_pair_id
    delete: {takes_objects: true, arguments: {name: "{{ item.key_name | string }}"}}

  Group:
    module: amazon.aws.ec2_security_group
    object: RESULT
    defaults: {description: $name}
    attributes: {id: OBJECT.group_id}
    key: {name: $name, vpc: $vpc_id}
    find:
      module: amazon.aws.ec2_security_group_info
      arguments: {filters: {group-name: "{{ KEY.name | string }}", vpc-id: "{{ KEY.vpc or omit }}"}}
      objects: RESULT.security_groups
      uid: group_id
    delete: {arguments: {group_id: "{{ item }}"}}

  VpcNet:
    module: amazon.aws.ec2_vpc_net
    object: RESULT.vpc
    key: {name: $name, blocks: $cidr_block}
    find:
      module: amazon.aws.ec2_vpc_net_info
      objects: RESULT.vpcs
      matching: >-
        OBJECTS | selectattr('tags.Name', 'defined') | selectattr('tags.Name', 'eq', KEY.name | string)
        | selectattr('cidr_block', 'in', [KEY.blocks] | flatten)
    delete: {takes_objects: true, arguments: {vpc_id: "{{ item.id }}"}}

  VpcSubnet:
    module: amazon.aws.ec2_vpc_subnet
    object: RESULT.subnet
    attributes: {availability_zone: OBJECT.availability_zone}
    key: {vpc: $vpc_id, cidr: $cidr}
    find:
      module: amazon.aws.ec2_vpc_subnet_info
      objects: RESULT.subnets
      matching: OBJECTS | selectattr('vpc_id', 'eq', KEY.vpc) | selectattr('cidr_block', 'eq', KEY.cidr)
    delete: {takes_objects: true, arguments: {vpc_id: "{{ item.vpc_id }}", cidr: "{{ item.cidr_block }}"}}

  VpcIgw:
    module: amazon.aws.ec2_vpc_igw
    object: RESULT
    attributes: {id: OBJECT.gateway_id}
    key: {vpc: $vpc_id}
    find:
      module: amazon.aws.ec2_vpc_igw_info
      objects: RESULT.internet_gateways
      matching: OBJECTS | selectattr('attachments') | selectattr('attachments.0.vpc_id', 'eq', KEY.vpc)
      uid: internet_gateway_id
    delete: {takes_objects: true, arguments: {internet_gateway_id: "{{ item.internet_gateway_id }}"}}

  VpcRouteTable:
    module: amazon.aws.ec2_vpc_route_table
    object: RESULT.route_table
    # The module finds a table by its tags.
    defaults: {tags: &tagged {Name: $label}}
    key: {vpc: $vpc_id, tags: {$first: [$tags, *tagged]}}
    find:
      module: amazon.aws.ec2_vpc_route_table_info
      objects: RESULT.route_tables
      matching: OBJECTS | selectattr('vpc_id', 'eq', KEY.vpc) | selectattr('tags', 'eq', KEY.tags)
    delete: {takes_objects: true, arguments: {lookup: id, route_table_id: "{{ item.id }}"}}

  Eni:
    module: amazon.aws.ec2_eni
    object: RESULT.interface
    attributes: {address: OBJECT.private_ip_address, mac_address: OBJECT.mac_address}
    key: {name: $name, subnet: $subnet_id, address: $private_ip_address, instance: $instance_id}
    find:
      module: amazon.aws.ec2_eni_info
      arguments:
        filters:
          subnet-id: "{{ KEY.subnet or omit }}"
          private-ip-address: "{{ KEY.address or omit }}"
          tag:Name: "{{ omit if KEY.address else KEY.name | string }}"
      objects: RESULT.network_interfaces
    delete: {arguments: {eni_id: "{{ item }}", force_detach: "{{ KEY.instance is truthy }}"}}

  Eip:
    module: amazon.aws.ec2_eip
    object: RESULT
    drops: [interface]
    defaults:
      device_id: $interface
      in_vpc: true
      # By this tag an address is found that was allocated, and then could not be associated.
      tags: &address_tags {$if: [{$not: {$any: [$public_ip, $reuse_existing_ip_allowed]}}, *tagged]}
    attributes: {id: OBJECT.allocation_id, address: OBJECT.public_ip}
    key:
      address: $public_ip
      device: {$first: [$device_id, $interface]}
      reuse: $reuse_existing_ip_allowed
      label: $label
      tags: {$first: [$tags, *address_tags]}
    leaves_out:
      tags: OBJECTS | selectattr('association_id', 'defined') | selectattr('tags', 'eq', KEY.tags) | list | length > 0
    find:
      module: amazon.aws.ec2_eip_info
      objects: RESULT.addresses
      matching: >-
        OBJECTS | selectattr('public_ip', 'eq', KEY.address) | list
        + OBJECTS | selectattr('instance_id', 'defined') | selectattr('instance_id', 'eq', KEY.device) | list
        + OBJECTS | selectattr('network_interface_id', 'defined')
        | selectattr('network_interface_id', 'eq', KEY.device) | list
        + OBJECTS | selectattr('tags.Name', 'defined') | selectattr('tags.Name', 'eq', KEY.label) | list
      spare: OBJECTS | rejectattr('association_id', 'defined') if KEY.address or KEY.reuse else []
      uid: allocation_id
    delete:
      takes_objects: true
      arguments:
        public_ip: "{{ item.public_ip }}"
        device_id: "{{ item.get('network_interface_id') or item.get('instance_id') or omit }}"
        in_vpc: true
        release_on_disassociation: true

  Vol:
    module: amazon.aws.ec2_vol
    object: RESULT
    attributes: {id: OBJECT.volume_id}
    key: {name: $name, zone: $zone}
    # ec2_vol_info fails on a volume for which an endpoint leaves out the empty snapshot id.
    find:
      module: amazon.aws.ec2_vol
      in_check_mode: true
      arguments: {name: "{{ KEY.name | string }}", zone: "{{ KEY.zone }}"}
      objects: "[RESULT.volume] if RESULT.volume is defined else []"
    delete: {arguments: {id: "{{ item }}"}}

  VolAttachment:
    module: amazon.aws.ec2_vol
    object: RESULT
    attributes: {id: OBJECT.volume_id}
    key: {instance: $instance, volume: $id}
    find:
      module: amazon.aws.ec2_instance_info
      arguments: {filters: {instance-id: "{{ KEY.instance }}", instance-state-name: *states}}
      objects: RESULT.instances | map(attribute='block_device_mappings') | flatten | map(attribute='ebs') | list
      matching: OBJECTS | selectattr('volume_id', 'eq', KEY.volume)
      uid: volume_id
    only_if_missing: true
    # No instance detaches it, where `absent` would delete the volume.
    delete: {takes_objects: true, arguments: {id: "{{ item.volume_id }}", instance: "", state: present}}

  Ami:
    module: amazon.aws.ec2_ami
    object: RESULT
    attributes: {id: OBJECT.image_id}
    key: {name: $name, delete_snapshot: {$first: [$delete_snapshot, {$not: {$not: $instance_id}}]}}
    # The module registers a new image unless it has the id.
    takes_uid_as: image_id
    find:
      module: amazon.aws.ec2_ami_info
      arguments: {owners: [self]}
      objects: RESULT.images
      matching: OBJECTS | selectattr('name', 'defined') | selectattr('name', 'eq', KEY.name | string)
      uid: image_id
    delete:
      takes_objects: true
      arguments: {image_id: "{{ item.image_id }}", delete_snapshot: "{{ KEY.delete_snapshot }}"}

lookups:
  instance_type:
    module: amazon.aws.ec2_instance_type_info
    arguments: {filters: {current-generation: "true"}}
    objects: RESULT.instance_types
    attributes: {id: OBJECT.instance_type}
    fields:
      name: OBJECT.instance_type
      vcpus: OBJECT.v_cpu_info.default_v_cpus
      memory: OBJECT.memory_info.size_in_mi_b / 1024
      storage: OBJECT.instance_storage_info.total_size_in_gb | default(0)
      architecture: OBJECT.processor_info.supported_architectures
    among: [architecture]
    order: [OBJECT.v_cpu_info.default_v_cpus, OBJECT.memory_info.size_in_mi_b, OBJECT.instance_type]
  image:
    module: amazon.aws.ec2_ami_info
    # Given both owners, the module lists the images that belong to both.
    arguments:
      owners: [amazon]
      filters: &available {state: available, name: "{{ WANTED.equal.name | default(omit, true) }}"}
    beside: {module: amazon.aws.ec2_ami_info, arguments: {owners: [self], filters: *available}}
    objects: RESULT.images + BESIDE.images
    attributes:
      id: OBJECT.image_id
      architecture: OBJECT.architecture
      root_device_name: OBJECT.get('root_device_name')
      root_size: >-
        OBJECT.block_device_mappings | selectattr('device_name', 'eq', OBJECT.get('root_device_name'))
        | map(attribute='ebs.volume_size', default=0) | first | default(0)
    text: "[OBJECT.get('name'), OBJECT.get('description'), OBJECT.architecture] | select | join(' ')"
    newest: OBJECT.creation_date | default('')
  vpc:
    module: amazon.aws.ec2_vpc_net_info
    objects: RESULT.vpcs
    attributes: {id: OBJECT.vpc_id}
    fields: &named {name: OBJECT.tags.Name | default(none)}
    order: [OBJECT.vpc_id]
  subnet:
    module: amazon.aws.ec2_vpc_subnet_info
    objects: RESULT.subnets
    attributes: {id: OBJECT.subnet_id, vpc_id: OBJECT.vpc_id, availability_zone: OBJECT.availability_zone}
    fields: *named
    blocks: "[OBJECT.get('cidr_block')] | select"
    order: [OBJECT.availability_zone, OBJECT.subnet_id]
  interface:
    module: amazon.aws.ec2_eni_info
    objects: RESULT.network_interfaces
    attributes:
      id: OBJECT.network_interface_id
      address: OBJECT.private_ip_address
      mac_address: OBJECT.mac_address
      subnet_id: OBJECT.subnet_id
      vpc_id: OBJECT.vpc_id
      availability_zone: OBJECT.availability_zone
    fields: {name: OBJECT.tag_set.Name | default(none)}
    order: [OBJECT.network_interface_id]
  group:
    module: amazon.aws.ec2_security_group_info
    objects: RESULT.security_groups
    attributes: {id: OBJECT.group_id}
    fields: {name: OBJECT.group_name}
    order: [OBJECT.group_id]
  key:
    module: amazon.aws.ec2_key_info
    objects: RESULT.keypairs
    attributes: {id: OBJECT.key_name}
    fields: {name: OBJECT.key_name}
    newest: OBJECT.create_time | default('')
  instance:
    module: amazon.aws.ec2_instance_info
    arguments: {filters: {instance-state-name: *states}}
    objects: RESULT.instances
    attributes: {id: OBJECT.instance_id}
    fields: *named
    newest: OBJECT.launch_time
