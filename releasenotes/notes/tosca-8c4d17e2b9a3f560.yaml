---
features:
  - |
    TOSCA Simple Profile in YAML 1.0 to 1.3 runs on the same engine, from a template or a CSAR. Operations are Ansible
    playbooks, with the extra ``ansible``, or scripts, on localhost or over ssh.
  - |
    ``heat-like tosca`` has the commands and flags of xOpera's ``opera``, and takes over what it has deployed.
security:
  - |
    A server runs playbooks and scripts only with ``[DEFAULT] allow_local_types``.
