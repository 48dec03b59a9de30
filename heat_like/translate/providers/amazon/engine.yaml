# The types of types.yaml as resources of the engine, which are CloudFormation's too.
lookup_type: Lookup::Amazon

types:
  Instance:
    resources:
      main:
        type: AWS::EC2::Instance
        properties:
          ImageId: $image_id
          InstanceType: $instance_type
          KeyName: $key_name
          AvailabilityZone: $availability_zone
          IamInstanceProfile: $iam_instance_profile
          Monitoring: $detailed_monitoring
          EbsOptimized: $ebs_optimized
          DisableApiTermination: $termination_protection
          SubnetId: {$if: [{$not: $network}, $vpc_subnet_id]}
          SecurityGroupIds: {$if: [{$not: $network}, &groups {$flatten: [$security_group, $security_groups]}]}
          NetworkInterfaces:
            $flatten:
              - $each:
                  - $network
                  - DeviceIndex: "0"
                    SubnetId: $vpc_subnet_id
                    GroupSet: *groups
                    AssociatePublicIpAddress: $item.assign_public_ip
                    PrivateIpAddress: $item.private_ip_address
              - $each:
                  - $network_interfaces_ids
                  - {NetworkInterfaceId: $item.id, DeviceIndex: {$as_text: {$first: [$item.device_index, $index]}}}
          BlockDeviceMappings:
            $each:
              - $volumes
              - DeviceName: $item.device_name
                Ebs:
                  VolumeSize: $item.ebs.volume_size
                  VolumeType: $item.ebs.volume_type
                  Encrypted: $item.ebs.encrypted
                  DeleteOnTermination: $item.ebs.delete_on_termination
          Tags: &named
            $flatten:
              - $if: [$name, {Key: Name, Value: $name}]
              - &tags {$each: [{$entries: $tags}, {Key: $item.key, Value: $item.value}]}
    attributes:
      id: $resources.main
      private_address: $resources.main.PrivateIp
      public_address: $resources.main.PublicIp

  Key:
    resources:
      main:
        type: AWS::EC2::KeyPair
        properties: {KeyName: $name, PublicKeyMaterial: $key_material, KeyType: $key_type, Tags: *tags}
    attributes: {id: $resources.main}

  Group:
    resources:
      main:
        type: AWS::EC2::SecurityGroup
        properties:
          GroupName: $name
          GroupDescription: {$first: [$description, $name]}
          VpcId: $vpc_id
          SecurityGroupIngress:
            $each:
              - $rules
              - &rule
                IpProtocol: {$first: [$item.proto, tcp]}
                FromPort: {$first: [$item.from_port, $item.ports.0]}
                ToPort: {$first: [$item.to_port, $item.ports.0]}
                CidrIp: $item.cidr_ip
                CidrIpv6: $item.cidr_ipv6
                Description: $item.rule_desc
          SecurityGroupEgress: {$each: [$rules_egress, *rule]}
          Tags: *tags
    attributes: {id: $resources.main.GroupId}

  VpcNet:
    resources:
      main:
        type: AWS::EC2::VPC
        properties: {CidrBlock: $cidr_block, EnableDnsHostnames: $dns_hostnames, EnableDnsSupport: $dns_support,
                     InstanceTenancy: $tenancy, Tags: *named}
    attributes: {id: $resources.main}

  VpcSubnet:
    resources:
      main:
        type: AWS::EC2::Subnet
        properties: {VpcId: $vpc_id, CidrBlock: $cidr, AvailabilityZone: $az, MapPublicIpOnLaunch: $map_public,
                     Tags: *tags}
    attributes: {id: $resources.main, availability_zone: $resources.main.AvailabilityZone}

  VpcIgw:
    resources:
      main: {type: AWS::EC2::InternetGateway, properties: {Tags: *tags}}
      attachment:
        type: AWS::EC2::VPCGatewayAttachment
        properties: {VpcId: $vpc_id, InternetGatewayId: $resources.main}
    attributes: {id: $resources.main}

  VpcRouteTable:
    resources:
      main: {type: AWS::EC2::RouteTable, properties: {VpcId: $vpc_id, Tags: *tags}}
      route:
        for_each: $routes
        type: AWS::EC2::Route
        properties: {RouteTableId: $resources.main, DestinationCidrBlock: $item.dest, GatewayId: $item.gateway_id}
      association:
        for_each: $subnets
        type: AWS::EC2::SubnetRouteTableAssociation
        properties: {RouteTableId: $resources.main, SubnetId: $item}
    attributes: {id: $resources.main}

  Eni:
    resources:
      main:
        type: AWS::EC2::NetworkInterface
        properties:
          SubnetId: $subnet_id
          Description: $description
          GroupSet: $security_groups
          SourceDestCheck: $source_dest_check
          PrivateIpAddress: {$if: [{$not: $secondary_private_ip_addresses}, $private_ip_address]}
          PrivateIpAddresses:
            $if:
              - $secondary_private_ip_addresses
              - $flatten:
                  - $if: [$private_ip_address, {PrivateIpAddress: $private_ip_address, Primary: true}]
                  - $each: [$secondary_private_ip_addresses, {PrivateIpAddress: $item, Primary: false}]
          Tags: *named
    attributes: {id: $resources.main, address: $resources.main.PrimaryPrivateIpAddress, mac_address: null}

  Eip:
    resources:
      main: {type: AWS::EC2::EIP, properties: {Domain: vpc, PublicIpv4Pool: $public_ipv4_pool, Tags: *tags}}
      association:
        when: {$any: [$device_id, $interface]}
        type: AWS::EC2::EIPAssociation
        properties: {AllocationId: $resources.main.AllocationId, InstanceId: $device_id, NetworkInterfaceId: $interface,
                     PrivateIpAddress: $private_ip_address}
    defaults: {in_vpc: true, release_on_disassociation: true}
    attributes: {id: $resources.main.AllocationId, address: $resources.main}

  Vol:
    resources:
      main:
        type: AWS::EC2::Volume
        properties: {Size: $volume_size, VolumeType: $volume_type, AvailabilityZone: $zone, SnapshotId: $snapshot,
                     Encrypted: $encrypted, KmsKeyId: $kms_key_id, Iops: $iops, Throughput: $throughput, Tags: *named}
    attributes: {id: $resources.main}

  VolAttachment:
    resources:
      main: {type: AWS::EC2::VolumeAttachment, properties: {VolumeId: $id, InstanceId: $instance, Device: $device_name}}
    attributes: {id: $resources.main}
