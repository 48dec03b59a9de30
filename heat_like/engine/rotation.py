"""Changes the key that the database is encrypted with."""

from contextlib import closing

from heat_like.db import upkeep
from heat_like.db.connection import open_folder, open_store, read_keys, setting_up, write_keys
from heat_like.db.leases import Leases
from heat_like.db.vault import new_key
from heat_like.engine.processes.presence import is_locked
from heat_like.errors import HeatLikeError
from heat_like.settings import Settings


def rotate_key(settings: Settings) -> int:
    """Gives the number of values that were encrypted anew. If it is cut off, all stays readable: run it again."""
    return _rotate_on_server(settings) if settings.database.connection else _rotate_in_folder(settings)


def _rotate_on_server(settings: Settings) -> int:
    with closing(open_store(settings)) as store:
        for process in Leases(store.backend).all():
            if process.is_alive and process.card.key_id != store.vault.key_id:
                who = f"the {process.card.roles[0]} {process.id} on {process.card.host}"
                raise HeatLikeError(f"{who} still encrypts with another key: restart it with this auth_encryption_key")
        return upkeep.reseal(store)


def _rotate_in_folder(settings: Settings) -> int:
    """The folder's own key is replaced by a new one, or else by the configured one."""
    service = settings.service
    with setting_up(service.state_dir) as folder:
        open_folder(folder, service).close()
        if any(map(is_locked, folder.glob("processes/*"))):
            raise HeatLikeError(f"other processes are using {folder}: end them first")
        own = [] if service.auth_encryption_key else [new_key()]
        write_keys(folder, [*own, *read_keys(folder)])
        with closing(open_folder(folder, service)) as store:
            count = upkeep.reseal(store)
        write_keys(folder, own)
        return count
