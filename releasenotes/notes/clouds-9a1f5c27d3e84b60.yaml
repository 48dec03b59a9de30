---
features:
  - |
    Resource types for OpenStack, Kubernetes and AWS, with the extras ``openstack``, ``kubernetes`` and ``aws``.
    ``--provider`` says whether AWS's types go to AWS or to Heat's look-alikes on OpenStack.
  - |
    ``heat-like stack drift`` shows where a cloud differs from a stack, and ``stack update --converge`` repairs it.
security:
  - |
    Behind Keystone, a stack acts through a trust of its last changer. Callers who log in can use a server's own cloud
    credentials only as ``[DEFAULT] cloud_profiles`` grants them.
