"""`heat-like db`: what an operator does to the database."""

import time
from argparse import Namespace
from contextlib import closing

from heat_like.config import read_settings
from heat_like.db import schema, upkeep
from heat_like.db.connection import open_store
from heat_like.engine import rotation
from heat_like.settings import Settings

_SECONDS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def sync(arguments: Namespace) -> None:
    open_store(_settings(arguments), synchronises=True).close()
    print(f"The database is ready for format {schema.REVISION}.")


def purge(arguments: Namespace) -> None:
    age = min(arguments.age * _SECONDS[arguments.granularity], time.time())
    with closing(open_store(_settings(arguments))) as store:
        print(f"Deleted stacks purged: {upkeep.purge(store, time.time() - age, arguments.project_id)}")


def rotate_key(arguments: Namespace) -> None:
    print(f"Values encrypted anew: {rotation.rotate_key(_settings(arguments))}")


def _settings(arguments: Namespace) -> Settings:
    return read_settings(arguments.config_file, state_dir=arguments.state_dir)
