# The types of types.yaml as resources of the engine, which are Heat's too.
lookup_type: Lookup::OpenStack

types:
  Server:
    resources:
      main:
        type: OS::Nova::Server
        properties:
          name: $name
          image: $image
          # A rebuild would wipe the software, and leave the operations that installed it done.
          image_update_policy: {$if: [$image, REPLACE]}
          flavor: $flavor
          key_name: $key_name
          availability_zone: $availability_zone
          config_drive: $config_drive
          scheduler_hints: $scheduler_hints
          security_groups: $security_groups
          metadata: {$as_map: $metadata}
          tags: $tags
          user_data: $userdata
          user_data_format: RAW
          networks:
            $flatten:
              - network: $network
              - $each:
                  - $nics
                  - port: {$first: [$item.port-id, $item.port-name]}
                    network: {$first: [$item.net-id, $item.net-name]}
                    fixed_ip: {$first: [$item.fixed_ip, $item.v4-fixed-ip]}
          block_device_mapping_v2:
            $flatten:
              - $if: [$boot_volume, {volume_id: $boot_volume, boot_index: 0, delete_on_termination: $terminate_volume}]
              - $each: [$volumes, {volume_id: $item, boot_index: -1}]
    defaults: {auto_ip: false, boot_from_volume: false}
    attributes: {id: $resources.main, private_address: $resources.main.first_address}

  Keypair:
    resources:
      main: {type: OS::Nova::KeyPair, properties: {name: $name, public_key: $public_key}}
    attributes: {id: $resources.main}

  FloatingIp:
    resources:
      port:
        when: {$all: [$server, {$not: $port}]}
        lookup: port
        equal: {device_id: $server, network_id: $nat_destination}
        holds: $fixed_address
      main:
        type: OS::Neutron::FloatingIP
        properties:
          floating_network: $network
          floating_ip_address: $floating_ip_address
          port_id: {$first: [$port, $resources.port.id]}
          fixed_ip_address: $fixed_address
    defaults: {purge: true, reuse: false}
    attributes: {id: $resources.main, address: $resources.main.floating_ip_address}

  Port:
    resources:
      main:
        type: OS::Neutron::Port
        properties:
          name: $name
          network: $network
          fixed_ips: {$each: [$fixed_ips, {ip_address: $item.ip_address, subnet: $item.subnet_id}]}
          security_groups: {$if: [$no_security_groups, [], $security_groups]}
          port_security_enabled: $is_port_security_enabled
          admin_state_up: $is_admin_state_up
          allowed_address_pairs: $allowed_address_pairs
          mac_address: $mac_address
          device_id: $device_id
          device_owner: $device_owner
          dns_name: $dns_name
          binding:vnic_type: $binding_vnic_type
    attributes:
      id: $resources.main
      address: {$pick: [$resources.main.fixed_ips, 0, ip_address]}
      mac_address: $resources.main.mac_address
      network_id: $resources.main.network_id

  Network:
    resources:
      main:
        type: OS::Neutron::Net
        properties:
          name: $name
          admin_state_up: $admin_state_up
          dns_domain: $dns_domain
          port_security_enabled: $port_security_enabled
          shared: $shared
          tags: $tags
          value_specs:
            mtu: $mtu
            router:external: $external
            provider:network_type: $provider_network_type
            provider:physical_network: $provider_physical_network
            provider:segmentation_id: $provider_segmentation_id
    attributes: {id: $resources.main}

  Subnet:
    resources:
      main:
        type: OS::Neutron::Subnet
        properties:
          name: $name
          network: $network
          cidr: $cidr
          ip_version: $ip_version
          gateway_ip: {$if: [$disable_gateway_ip, "", $gateway_ip]}
          enable_dhcp: $is_dhcp_enabled
          dns_nameservers: $dns_nameservers
          allocation_pools: {$flatten: [{start: $allocation_pool_start, end: $allocation_pool_end}, $allocation_pools]}
          host_routes: $host_routes
          ipv6_ra_mode: $ipv6_ra_mode
          ipv6_address_mode: $ipv6_address_mode
          subnetpool: $subnet_pool
          prefixlen: $prefix_length
          tags: $tags
          value_specs: $extra_attrs
    attributes: {id: $resources.main}

  Router:
    resources:
      main:
        type: OS::Neutron::Router
        properties:
          name: $name
          admin_state_up: $is_admin_state_up
          external_gateway_info: {network: $network, enable_snat: $enable_snat}
          tags: $tags
      interface:
        for_each: $interfaces
        type: OS::Neutron::RouterInterface
        properties: {router: $resources.main, subnet: $item}
    attributes: {id: $resources.main}

  SecurityGroup:
    resources:
      main: {type: OS::Neutron::SecurityGroup, properties: {name: $name, description: $description}}
    attributes: {id: $resources.main}

  SecurityGroupRule:
    resources:
      main:
        type: OS::Neutron::SecurityGroupRule
        properties:
          security_group: $security_group
          description: $description
          direction: $direction
          ethertype: $ether_type
          protocol: $protocol
          port_range_min: $port_range_min
          port_range_max: $port_range_max
          remote_ip_prefix: $remote_ip_prefix
          remote_group: $remote_group
    attributes: {id: $resources.main}

  Volume:
    resources:
      main:
        type: OS::Cinder::Volume
        properties:
          name: $name
          description: $description
          size: $size
          snapshot_id: $snapshot
          image: $image
          source_volid: $volume
          volume_type: $volume_type
          availability_zone: $availability_zone
          metadata: $metadata
          scheduler_hints: $scheduler_hints
    attributes: {id: $resources.main}

  ServerVolume:
    resources:
      main:
        type: OS::Cinder::VolumeAttachment
        properties: {instance_uuid: $server, volume_id: $volume, mountpoint: $device}
    attributes: {id: $resources.main}

  Flavor:
    resources:
      main:
        type: OS::Nova::Flavor
        properties: {name: $name, flavorid: $id, ram: $ram, vcpus: $vcpus, disk: $disk, swap: $swap,
                     ephemeral: $ephemeral, rxtx_factor: $rxtx_factor, is_public: $is_public, extra_specs: $extra_specs}
    attributes: {id: $resources.main}
