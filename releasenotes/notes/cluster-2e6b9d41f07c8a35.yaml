---
features:
  - |
    ``heat-like engine``, ``worker`` and ``api`` run as a cluster on RabbitMQ and PostgreSQL or MariaDB, which finishes
    every accepted operation whichever process is lost. ``worker --executor eventlet`` uses green threads.
  - |
    Operators get oslo.log, Prometheus metrics, Heat's notifications, systemd units, and ``heat-like db sync``,
    ``db purge`` and ``db rotate-key``.
security:
  - |
    The broker's users are trusted: they can act in any project.
