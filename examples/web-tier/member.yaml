heat_template_version: 2021-04-16
description: One web server of stack.yaml.

parameters:
  image: {type: string}
  flavor: {type: string}
  network: {type: string}
  firewall: {type: string}
  database: {type: string}

resources:
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_param: network}
      security_groups: [{get_param: firewall}]

  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks: [{port: {get_resource: port}}]
      metadata: {database: {get_param: database}}

outputs:
  address:
    value: {get_attr: [port, fixed_ips, 0, ip_address]}
