heat_template_version: 2021-04-16
description: Web servers and their database on a private network, for OpenStack.

parameters:
  count: {type: number, default: 2, description: The number of web servers.}
  image: {type: string, default: debian-12}
  flavor: {type: string, default: m1.small}

resources:
  network:
    type: OS::Neutron::Net

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: network}
      cidr: 10.0.0.0/24

  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - {protocol: tcp, port_range_min: 80, port_range_max: 80}

  data:
    type: OS::Cinder::Volume
    properties: {size: 10}

  # It waits for the subnet too, though it names only the network.
  database:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks: [{network: {get_resource: network}}]
      block_device_mapping: [{device_name: vdb, volume_id: {get_resource: data}}]

  web:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def:
        type: member.yaml
        properties:
          image: {get_param: image}
          flavor: {get_param: flavor}
          network: {get_resource: network}
          firewall: {get_resource: firewall}
          database: {get_attr: [database, first_address]}

outputs:
  addresses:
    value: {get_attr: [web, address]}
