---
features:
  - |
    ``heat-like serve`` offers all of Heat's Orchestration API v1, and ``heat-like stack`` has the verbs of
    ``openstack stack``. With ``--url`` or ``--os-cloud`` they go to a server, heat-like or Heat.
  - |
    Scaling groups and policies, wait conditions, software deployments, ``OS::Heat::Stack`` and
    ``AWS::CloudFormation::Stack`` run, with hooks, rolling updates and batched creates.
  - |
    ``heat-like stack adopt`` takes over what Heat has exported or abandoned. ``stack delete --abandon`` gets past a
    resource that will not go.
  - |
    The size and the time of evaluation are limited; ``[limits]`` has the settings.
