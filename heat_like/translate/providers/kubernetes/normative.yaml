# Normative TOSCA as the types of types.yaml. A cluster has one flat network, so networks and ports have no mapping.
compute:
  steps:
    deployment:
      type: Deployment
      arguments:
        metadata:
          name: {$concat: [$label, -deployment]}
          labels: $selector
          annotations: {meta: {$as_text: $meta}}
        spec:
          replicas: $count
          selector: {matchLabels: $selector}
          # Two Pods on different nodes cannot share the volume.
          strategy: {$if: [$attachments, {type: Recreate}]}
          template:
            metadata: {labels: $selector}
            spec:
              nodeSelector: {kubernetes.io/arch: $node_architecture}
              volumes: $attachments.pod_volume
              containers:
                - name: {$concat: [$label, -container]}
                  image: $image
                  # The image of an operating system runs a shell, which would end at once without these.
                  stdin: true
                  tty: true
                  ports: $rules.container_port
                  resources:
                    limits: {cpu: {$as_text: $cpus}, memory: $memory_quantity, ephemeral-storage: $disk_quantity}
                  volumeMounts: $attachments.mount
                  volumeDevices: $attachments.volume_device
    service:
      when: $rules
      type: Service
      arguments:
        metadata: {name: {$concat: [$label, -service]}, labels: $selector}
        spec:
          selector: $selector
          clusterIP: $private_address
          externalIPs: [$public_address]
          ports: $rules.service_port
  values:
    selector: {app: $label}
    tag: {$first: [{$if: [$os_type, $os_distribution]}, $os_version]}
    repository: {$first: [$os_type, $os_distribution]}
    image: {$first: [$image_name, {$concat: [$repository, ":", $tag]}, $repository]}
    node_architecture:
      $first:
        - $if: [{$equals: [$architecture, x86_64]}, amd64]
        - $if: [{$equals: [$architecture, aarch64]}, arm64]
        - $architecture
  refuses:
    - fact: name
      when: {$not: $image}
      because: a container needs an image, so give the capability os a type
    - fact: private_address
      when: {$all: [$private_address, {$not: $rules}]}
      because: an address belongs to a Service, so give the capability endpoint a port
    - fact: public_address
      when: {$all: [$public_address, {$not: $rules}]}
      because: an address belongs to a Service, so give the capability endpoint a port
  warns:
    - fact: os_version
      when: {$all: [$os_type, $os_distribution, {$not: $image_name}]}
      because: an image has one tag, which is the distribution

rule:
  values:
    service_port: {name: $label, protocol: $protocol_in_capitals, port: $first_port, targetPort: $target_port}
    container_port: {containerPort: {$first: [$target_port, $first_port]}, protocol: $protocol_in_capitals}
  refuses:
    - {fact: direction, when: {$equals: [$direction, egress]}, because: a Service only takes connections}
    - {fact: remote_prefix, when: {$not: $is_for_anyone}, because: a Service takes connections from anywhere}
    - {fact: last_port, when: $is_range, because: a Service lists each of its ports}
    - {fact: name, when: {$not: $first_port}, because: a Service needs a port}
    - fact: protocol
      when: {$any: [{$equals: [$protocol, icmp]}, {$equals: [$protocol, igmp]}]}
      because: a Service carries TCP, UDP and SCTP

server:
  values:
    id: $compute.deployment.id
    private_ip: $compute.service.cluster_ip
    public_ip: $compute.public_address

volume:
  steps:
    persistent_volume_claim:
      type: PersistentVolumeClaim
      arguments:
        metadata: {name: {$concat: [$label, -claim]}}
        spec:
          accessModes: [ReadWriteOnce]
          volumeMode: {$if: [$is_raw, Block]}
          volumeName: $volume_id
          dataSource: {$if: [$snapshot_id, {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: $snapshot_id}]}
          resources: {requests: {storage: $size_quantity}}
  values:
    id: $persistent_volume_claim.id
  refuses:
    - {fact: name, when: {$not: $size_quantity}, because: a claim needs a size}

attachment:
  values:
    pod_volume: {name: $volume.label, persistentVolumeClaim: {claimName: $volume.id}}
    mount: {$if: [{$not: $volume.is_raw}, {name: $volume.label, mountPath: $location}]}
    volume_device: {$if: [$volume.is_raw, {name: $volume.label, devicePath: $device}]}
  warns:
    - {fact: device, when: {$not: $volume.is_raw}, because: "the volume is mounted at its location, and has no device"}
