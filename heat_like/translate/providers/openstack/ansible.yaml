# The types and look-ups of types.yaml as modules of Ansible.
#
# A type has these, or else those under `usual`:
#   module        makes the object. It gets the resource's arguments, without those of `drops`, and then `defaults`.
#   object        is where the module's RESULT has the object, from which `attributes` and `uid` are read as OBJECT.
#                 The uid, by default the id, tells this object from any that takes its place.
#   key           is what is kept of the arguments, as KEY, to find and delete the object. It and `defaults` are
#                 written as in normative.yaml; `$label` is a name made of the cluster's and the step's, and
#                 `$argument.name` an attribute of the step whose id is in that argument.
#   find          lists OBJECTS, each with its uid under `uid`. Those that are `matching` the module would take over.
#                 `spare` ones may be used, and are then not deleted. Without `find`, an object counts as another's
#                 if the module had nothing to change. A module that would make one can be asked `in_check_mode`.
#   only_if_missing  keeps the module from being called for an object that is there.
#   takes_uid_as  is the argument that gets the uid of an object that is there, where its name may not find it.
#   leaves_out    has, for arguments that are in the key too, the condition under which the module does not get them.
#   instead       has entries that take the place of those above, `when` that is true of the arguments.
#   before        is a module to call first.
#   gives_back    is a module to call in place of `delete` for a spare object. RECORD has its attributes and key.
#   delete        is called for each uid as `item`, or with `takes_objects` for each such object that is still listed.
#                 A failure whose message matches `gone` is none. Nothing is called for an object that `goes_with`
#                 the one in that argument, if the cluster made that.
#
# A look-up lists `objects` with its `module`. Criteria are an OBJECT's own fields, its `attributes` or those under
# `fields`; one that is `among` them is a list of what fits. Words are sought in `text`, and an address in `blocks`.
# What is listed `beside` is BESIDE. The first by `order` wins, and then the `newest`. WANTED has the criteria.

# The arguments of a node that go to every module that deals with it.
connection: [api_timeout, auth, auth_type, ca_cert, client_cert, client_key, cloud, interface, region_name,
             validate_certs]

usual:
  attributes: {id: OBJECT.id}
  key: {name: $name}
  find:
    module: openstack.cloud.resources
    objects: RESULT.resources
    matching: OBJECTS | selectattr('name', 'eq', KEY.name | string)
    uid: id
  delete: {arguments: {name: "{{ item }}"}}

types:
  Server:
    module: openstack.cloud.server
    object: RESULT.server
    defaults:
      auto_ip: {$if: [{$not: {$first: [$floating_ips, $floating_ip_pools]}}, false]}
      # What is released with the server must not have been there before.
      reuse_ips: {$if: [{$any: [$auto_ip, $floating_ip_pools]}, false]}
    attributes:
      private_address: >-
        (OBJECT.addresses or {}).values() | flatten | selectattr('OS-EXT-IPS:type', 'eq', 'fixed')
        | sort(attribute='version') | map(attribute='addr') | first | default(none)
    key:
      name: $name
      delete_ips: {$first: [$delete_ips, {$if: [{$not: $reuse_ips}, {$if: [$floating_ip_pools, true, $auto_ip]}]}]}
    # Nova reads a name that is sought as a regular expression.
    takes_uid_as: name
    find: {arguments: {service: compute, type: server}}
    delete: {arguments: {name: "{{ item }}", delete_ips: "{{ KEY.delete_ips or false }}"}}

  Keypair:
    module: openstack.cloud.keypair
    object: RESULT.keypair
    attributes: {id: OBJECT.name}
    find: {arguments: {service: compute, type: keypair}, uid: name}
    delete: {arguments: {name: "{{ item | string }}"}}

  FloatingIp:
    module: openstack.cloud.floating_ip
    object: RESULT.floating_ip
    drops: [port, server]
    # Through a server, the module relies on Nova's list of its addresses, which lags. It can go to the port itself,
    # but only with an address that is named.
    defaults:
      server: &server {$if: [{$not: {$all: [$port.network_id, $fixed_address, $floating_ip_address]}}, $server]}
      nat_destination: {$if: [$floating_ip_address, $port.network_id]}
    instead:
      when: {$all: [$port, $network.id, {$not: $floating_ip_address}, {$not: $reuse}]}
      module: openstack.cloud.resource
      object: RESULT.resource
      drops: [port, server, network, fixed_address, nat_destination, purge, reuse]
      defaults:
        service: network
        type: ip
        attributes: {floating_network_id: $network, port_id: $port, fixed_ip_address: $fixed_address}
    attributes: {address: OBJECT.floating_ip_address, port_id: OBJECT.port_id}
    key: {address: $floating_ip_address, network: $network, port: $port, server: *server, reuse: $reuse}
    find:
      arguments: {service: network, type: ip}
      matching: >-
        OBJECTS | selectattr('floating_ip_address', 'eq', KEY.address) if KEY.address
        else OBJECTS | selectattr('port_id', 'eq', KEY.port) if KEY.port
        else OBJECTS | selectattr('port_details') | selectattr('port_details.device_id', 'eq', KEY.server) if KEY.server
        else OBJECTS | selectattr('floating_network_id', 'eq', KEY.network)
      spare: OBJECTS | rejectattr('port_id') if KEY.address or KEY.reuse else []
    # With a server, the module attaches an address that is named, and does not allocate it.
    before:
      module: openstack.cloud.floating_ip
      when: KEY.address is truthy and KEY.server is truthy
      arguments: {floating_ip_address: "{{ KEY.address }}", network: "{{ KEY.network }}"}
    gives_back:
      when: >-
        OBJECTS | selectattr('id', 'eq', RECORD.id) | selectattr('port_id', 'eq', RECORD.port_id) | list | length > 0
      module: openstack.cloud.floating_ip
      arguments: {state: absent, floating_ip_address: "{{ RECORD.address }}", network: "{{ RECORD.key.network }}"}
    # Its own module deletes by address, which may be another's by now.
    delete:
      module: openstack.cloud.resource
      arguments: {service: network, type: ip, attributes: {id: "{{ item }}"}}

  Port:
    module: openstack.cloud.port
    object: RESULT.port
    attributes:
      address: OBJECT.fixed_ips[0].ip_address | default(none)
      mac_address: OBJECT.mac_address
      network_id: OBJECT.network_id
    key: {name: $name, network: $network, fixed_ips: $fixed_ips}
    # Neutron adds each address's subnet, and the module takes that for a change.
    leaves_out:
      fixed_ips: >-
        OBJECTS | length == 1 and KEY.fixed_ips | map(attribute='ip_address', default='') | select | list
        | difference(OBJECTS[0].fixed_ips | map(attribute='ip_address') | list) | length == 0
        and KEY.fixed_ips | length == OBJECTS[0].fixed_ips | length
    find:
      arguments:
        service: network
        type: port
        parameters: &on_network
          name: "{{ KEY.name | string }}"
          network_id: "{{ KEY.network if KEY.network | string is match('[0-9a-f-]{36}$') else omit }}"

  Network:
    module: openstack.cloud.network
    object: RESULT.network
    find: {arguments: {service: network, type: network, parameters: &named {name: "{{ KEY.name | string }}"}}}

  Subnet:
    module: openstack.cloud.subnet
    object: RESULT.subnet
    key: {name: $name, network: $network}
    find: {arguments: {service: network, type: subnet, parameters: *on_network}}

  Router:
    module: openstack.cloud.router
    object: RESULT.router
    find: {arguments: {service: network, type: router, parameters: *named}}

  SecurityGroup:
    module: openstack.cloud.security_group
    object: RESULT.security_group
    find: {arguments: {service: network, type: security_group, parameters: *named}}

  SecurityGroupRule:
    module: openstack.cloud.security_group_rule
    object: RESULT.rule
    # No module deletes a rule by its id.
    uid: >-
      [OBJECT.security_group_id, OBJECT.direction, OBJECT.ether_type, OBJECT.protocol, OBJECT.port_range_min,
      OBJECT.port_range_max, OBJECT.remote_ip_prefix, OBJECT.remote_group_id]
    key: {security_group: $security_group}
    find: null
    delete:
      goes_with: security_group
      gone: No SecurityGroup found
      arguments:
        security_group: "{{ item[0] }}"
        direction: "{{ item[1] }}"
        ether_type: "{{ item[2] }}"
        protocol: "{{ item[3] or omit }}"
        port_range_min: "{{ omit if item[4] is none else item[4] }}"
        port_range_max: "{{ omit if item[5] is none else item[5] }}"
        remote_ip_prefix: "{{ item[6] or omit }}"
        remote_group: "{{ item[7] or omit }}"

  Volume:
    module: openstack.cloud.volume
    object: RESULT.volume
    find: {arguments: {service: block_storage, type: volume}}

  ServerVolume:
    module: openstack.cloud.server_volume
    object: RESULT.volume
    key: {server: $server}
    find: null
    delete: {arguments: {server: "{{ KEY.server | string }}", volume: "{{ item }}"}, gone: No (Server|Volume) found}

  Image:
    module: openstack.cloud.image
    object: RESULT.image
    key: {name: $name, id: $id}
    find:
      arguments: {service: image, type: image}
      matching: &name_or_id >-
        OBJECTS | selectattr('name', 'eq', KEY.name | string) | list
        + OBJECTS | selectattr('id', 'eq', KEY.id | string) | list

  Flavor:
    module: openstack.cloud.compute_flavor
    object: RESULT.flavor
    key: {name: $name, id: $id}
    find: {arguments: {service: compute, type: flavor}, matching: *name_or_id}

  ServerGroup:
    module: openstack.cloud.server_group
    object: RESULT.server_group
    find: {arguments: {service: compute, type: server_group}}

  VolumeSnapshot:
    module: openstack.cloud.volume_snapshot
    object: RESULT.volume_snapshot
    find: {arguments: {service: block_storage, type: snapshot}}

  Stack:
    module: openstack.cloud.stack
    object: RESULT.stack
    find: {arguments: {service: orchestration, type: stack}}

  KeystoneDomain:
    module: openstack.cloud.identity_domain
    object: RESULT.domain
    find: {arguments: {service: identity, type: domain, parameters: *named}}

  KeystoneRole:
    module: openstack.cloud.identity_role
    object: RESULT.role
    key: {name: $name, domain: $domain_id}
    find:
      arguments:
        service: identity
        type: role
        parameters: &in_domain {name: "{{ KEY.name | string }}", domain_id: "{{ KEY.domain or omit }}"}

  Project:
    module: openstack.cloud.project
    object: RESULT.project
    find: {arguments: {service: identity, type: project, parameters: *named}}

  User:
    module: openstack.cloud.identity_user
    object: RESULT.user
    find: {arguments: {service: identity, type: user, parameters: *named}}

  Group:
    module: openstack.cloud.identity_group
    object: RESULT.group
    key: {name: $name, domain: $domain_id}
    find: {arguments: {service: identity, type: group, parameters: *in_domain}}

  Ironic:
    module: openstack.cloud.baremetal_node
    object: RESULT.node
    key: {name: $name, id: $id}
    find: {arguments: {service: baremetal, type: node}, matching: *name_or_id}
    # The module asks for these two even to delete.
    delete: {arguments: {id: "{{ item }}", driver_info: {}, nics: []}}

  Loadbalancer:
    module: openstack.cloud.loadbalancer
    object: RESULT.load_balancer
    key:
      name: $name
      releases: {$first: [$delete_floating_ip, {$if: [{$not: $floating_ip_address}, $assign_floating_ip]}]}
    find: {arguments: {service: load_balancer, type: load_balancer, parameters: *named}}
    delete: {arguments: {name: "{{ item }}", delete_floating_ip: "{{ KEY.releases or false }}"}}

  Listener:
    module: openstack.cloud.lb_listener
    object: RESULT.listener
    find: {arguments: {service: load_balancer, type: listener, parameters: *named}}

  Pool:
    module: openstack.cloud.lb_pool
    object: RESULT.pool
    find: {arguments: {service: load_balancer, type: pool, parameters: *named}}

  Member:
    module: openstack.cloud.lb_member
    object: RESULT.member
    key: {pool: $pool}
    # Members are listed by their pool's id, and `pool` may be a name.
    find: null
    delete: {arguments: {name: "{{ item }}", pool: "{{ KEY.pool | string }}"}, gone: No Pool found}

lookups:
  flavor:
    module: openstack.cloud.compute_flavor_info
    objects: RESULT.flavors
    attributes: &id {id: OBJECT.id}
    order: [OBJECT.vcpus, OBJECT.ram, OBJECT.disk, OBJECT.name]
  image:
    module: openstack.cloud.image_info
    objects: RESULT.images | selectattr('status', 'eq', 'active')
    attributes: {id: OBJECT.id, min_ram: OBJECT.min_ram or 0, min_disk: OBJECT.min_disk or 0}
    text: >-
      ([OBJECT.name, OBJECT.tags, OBJECT.architecture, OBJECT.os_distro, OBJECT.os_version, OBJECT.os_type]
      + (OBJECT.properties or {}) | dict2items
      | rejectattr('key', 'search', '(^|_)(id|uuid|at|url|ref)$|hash|checksum|md5|sha[0-9]|^owner_specified|^stores$')
      | map(attribute='value') | select('string') | list) | flatten | join(' ')
    newest: &created OBJECT.created_at or ''
  network:
    module: openstack.cloud.networks_info
    objects: RESULT.networks
    attributes: *id
    beside: {module: openstack.cloud.subnets_info}
    blocks: BESIDE.subnets | selectattr('network_id', 'eq', OBJECT.id) | map(attribute='cidr')
    # No module tells which project is ours. A member sees another's network only if it is shared.
    order:
      - WANTED.equal.is_router_external | default(none) is true and not OBJECT.is_default
      - WANTED.equal.is_router_external | default(none) is false and OBJECT.is_shared
      - OBJECT.created_at if WANTED.equal.is_router_external is defined else ''
    newest: *created
  subnet:
    module: openstack.cloud.subnets_info
    objects: RESULT.subnets
    attributes: *id
    blocks: "[OBJECT.cidr]"
    newest: *created
  port:
    module: openstack.cloud.port_info
    objects: RESULT.ports
    attributes:
      id: OBJECT.id
      address: OBJECT.fixed_ips[0].ip_address | default(none)
      mac_address: OBJECT.mac_address
      network_id: OBJECT.network_id
    newest: *created
  router: {module: openstack.cloud.routers_info, objects: RESULT.routers, attributes: *id, newest: *created}
  security_group:
    {module: openstack.cloud.security_group_info, objects: RESULT.security_groups, attributes: *id, newest: *created}
  keypair:
    {module: openstack.cloud.keypair_info, objects: RESULT.keypairs, attributes: {id: OBJECT.name}, newest: *created}
  server: {module: openstack.cloud.server_info, objects: RESULT.servers, attributes: *id, newest: *created}
  volume:
    module: openstack.cloud.volume_info
    arguments: {details: true}
    objects: RESULT.volumes
    attributes: *id
    newest: *created
