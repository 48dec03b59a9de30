"""The command line, killed between the call that creates `it` and the commit of its id, which it prints."""

import os
import signal
import sys

from heat_like.cli.main import main
from heat_like.engine.workers import visit
from heat_like.records import CREATE

record = visit._record


def record_or_die(intent, progress):
    if intent.order.name == "it" and intent.action == CREATE and progress.physical_id is not None:
        os.write(sys.stdout.fileno(), f"{progress.physical_id}\n".encode())
        os.kill(os.getpid(), signal.SIGKILL)
    record(intent, progress)


if __name__ == "__main__":
    visit._record = record_or_die
    sys.exit(main())
