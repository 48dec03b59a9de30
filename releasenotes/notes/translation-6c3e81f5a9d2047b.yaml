---
features:
  - |
    With ``--provider openstack``, ``amazon`` or ``kubernetes``, a TOSCA template's servers, networks, ports and volumes
    become that provider's resources, and its software is installed on them.
  - |
    ``heat-like translate`` takes Clouni's flags and templates, and writes Ansible playbooks, Kubernetes manifests, HOT
    or CloudFormation. Providers and exporters are plug-ins.
