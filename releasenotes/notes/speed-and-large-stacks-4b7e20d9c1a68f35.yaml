---
features:
  - |
    Time and memory grow in step with a stack, up to 100,000 resources. In a large stack, an update writes only the rows
    that change, and one output or one page of events costs what it does in a small one.
  - |
    ``python -m tools.bench`` measures the service beside Heat, ``openstack`` and cfn-lint.
