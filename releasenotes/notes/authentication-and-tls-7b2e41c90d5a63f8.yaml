---
features:
  - |
    ``auth_strategy`` may be ``keystone`` or ``http_basic``, with Heat's policy rules. The server can then listen on any
    address, with TLS or behind a proxy.
  - |
    The API is also a WSGI application, ``heat_like.api.wsgi:application``. It has ``/healthcheck`` and request ids.
  - |
    The server fetches templates from the hosts in ``[api] allowed_template_hosts``.
