"""The log of a server: oslo.log, with the request and the stack in each line that has them."""

import logging
from typing import Any

from heat_like import green, tracing
from heat_like.errors import HeatLikeError


def register_options(conf: Any) -> None:
    with green.hidden():
        from oslo_log import log

    log.register_options(conf)


def set_up(conf: Any) -> None:
    from oslo_config import cfg
    from oslo_log import log

    try:
        # Its own last resort is standard output, where scripts read the address.
        conf.set_default("use_stderr", not (conf.log_file or conf.log_dir or conf.use_journal or conf.use_syslog))
        log.setup(conf, "heat-like", fix_eventlet=False)  # that fix is for native threads beside green ones
    except (cfg.Error, log.LogConfigError, OSError, ValueError) as error:
        raise HeatLikeError(f"cannot set up the log: {error}") from None
    for handler in logging.getLogger().handlers:
        handler.addFilter(_add_trace)


def _add_trace(record: logging.LogRecord) -> bool:
    trace = tracing.current()
    if trace.request_id:
        user, project = (ascii(name)[1:-1] for name in (trace.user, trace.project))  # a line break would forge a line
        record.context = {"request_id": trace.request_id, "user": user, "project": project, "stack_id": trace.stack_id}
    if trace.stack_id:
        record.instance = f"[stack: {trace.stack_id}] "
    return True
