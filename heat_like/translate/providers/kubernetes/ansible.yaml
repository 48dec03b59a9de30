# The types of types.yaml as modules of Ansible. OpenStack's ansible.yaml explains the keys.

# These modules cannot run in the background.
is_parallel: false

variables:
  # The modules do not read the namespace of the kubeconfig's context. Of several files, the first to say a thing wins.
  hl_namespace: |-
    {%- set paths = lookup('ansible.builtin.env', 'K8S_AUTH_KUBECONFIG') or lookup('ansible.builtin.env', 'KUBECONFIG')
                    or '~/.kube/config' -%}
    {%- set files = paths.split(':') | map('expanduser') | map('realpath') | select('file') | list -%}
    {%- set configs = query('ansible.builtin.file', *files) | map('from_yaml') | select | list -%}
    {%- set current = lookup('ansible.builtin.env', 'K8S_AUTH_CONTEXT')
                      or configs | map(attribute='current-context', default='') | select | first | default('') -%}
    {{- configs | map(attribute='contexts', default=[]) | select | flatten | selectattr('name', 'eq', current)
        | map(attribute='context.namespace', default='') | first | default('default', true) | string -}}

usual:
  module: kubernetes.core.k8s
  object: RESULT.result
  drops: [apiVersion, kind, metadata, spec]
  attributes: {id: OBJECT.metadata.name}
  uid: OBJECT.metadata.uid
  find:
    module: kubernetes.core.k8s_info
    arguments: {api_version: "{{ KEY.version }}", kind: "{{ KEY.kind }}", namespace: "{{ KEY.namespace | string }}"}
    objects: RESULT.resources
    matching: OBJECTS | selectattr('metadata.name', 'eq', KEY.name | string)
    uid: metadata.uid
  delete:
    takes_objects: true
    arguments:
      api_version: "{{ KEY.version }}"
      kind: "{{ KEY.kind }}"
      namespace: "{{ item.metadata.namespace }}"
      name: "{{ item.metadata.name }}"
      delete_options: {propagationPolicy: Foreground}
      wait: true
      wait_sleep: 1
      wait_timeout: 600

types:
  Deployment:
    defaults:
      # The module takes these two only where the manifest has none.
      name: &name {$first: [$metadata.name, $label]}
      namespace: &namespace {$first: [$metadata.namespace, "{{ hl_namespace }}"]}
      apply: true
      definition:
        {apiVersion: &apps {$first: [$apiVersion, apps/v1]}, kind: Deployment, metadata: $metadata, spec: $spec}
    key: {version: *apps, kind: Deployment, name: *name, namespace: *namespace}

  Service:
    defaults:
      name: *name
      namespace: *namespace
      apply: true
      definition: {apiVersion: &core {$first: [$apiVersion, v1]}, kind: Service, metadata: $metadata, spec: $spec}
    attributes: {cluster_ip: OBJECT.spec.clusterIP | default(none)}
    key: {version: *core, kind: Service, name: *name, namespace: *namespace}

  PersistentVolumeClaim:
    defaults:
      name: *name
      namespace: *namespace
      apply: true
      definition: {apiVersion: *core, kind: PersistentVolumeClaim, metadata: $metadata, spec: $spec}
    key: {version: *core, kind: PersistentVolumeClaim, name: *name, namespace: *namespace}
