tosca_definitions_version: tosca_simple_yaml_1_3
description: Two servers on a network, with open ports and a volume.

topology_template:
  inputs:
    system:
      type: string
      description: A word in the name of the servers' image.
      default: ubuntu
    shop_port: {type: integer, default: 8080}

  node_templates:
    web:
      type: tosca.nodes.Compute
      properties:
        meta: role=web
      capabilities:
        host:
          properties: {num_cpus: 1, mem_size: 500 MB}
        os:
          properties: {type: {get_input: system}}
        endpoint:
          properties:
            ports:
              shop: {target: {get_input: shop_port}}
              tls: {target: 443}
      requirements:
        - dependency: database

    database:
      type: tosca.nodes.Compute
      capabilities:
        host:
          properties: {num_cpus: 1, mem_size: 1 GiB}
        os:
          properties: {type: {get_input: system}}
        endpoint:
          properties: {protocol: tcp, port: 5432}
      requirements:
        - local_storage:
            node: data
            relationship:
              type: tosca.relationships.AttachesTo
              properties: {location: /dev/sdf}

    data:
      type: tosca.nodes.BlockStorage
      properties: {name: shop-data, size: 1 GiB}

    # A Kubernetes cluster has one flat network, so these three are only for the other providers.
    private:
      type: tosca.nodes.network.Network
      metadata: {providers: "openstack, amazon"}
      properties: {network_name: shop, cidr: 192.168.56.0/24}

    web_port:
      type: tosca.nodes.network.Port
      metadata: {providers: "openstack, amazon"}
      requirements:
        - link: private
        - binding: web

    database_port:
      type: tosca.nodes.network.Port
      metadata: {providers: "openstack, amazon"}
      properties: {ip_address: 192.168.56.100}
      requirements:
        - link: private
        - binding: database

  outputs:
    database_address:
      value: {get_attribute: [database, private_address]}
    shop_url:
      description: Where the shop is, from inside its network.
      value: {concat: ["http://", {get_attribute: [web, private_address]}, ":", {get_input: shop_port}]}
