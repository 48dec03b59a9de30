"""A project's software configs and deployments, with the changes that a run has not committed yet."""

from heat_like.db.reader import Reader
from heat_like.db.store import Store
from heat_like.db.writer import Writer
from heat_like.records import Config, Deployment


def server_configs(rows: Reader, project: str, server_id: str) -> list[Config]:
    """What a server is to apply, in the order of the names."""
    found = (rows.config(project, one.config_id) for one in rows.deployments(project, server_id=server_id))
    return sorted(filter(None, found), key=lambda config: config.name or "")


class Software:
    """A change of None deletes."""

    def __init__(self, store: Store, project: str) -> None:
        self._store, self._project = store, project
        self.changed_configs: dict[str, Config | None] = {}
        self.changed_deployments: dict[str, Deployment | None] = {}
        self._read_configs: dict[str, Config | None] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self.changed_configs or self.changed_deployments)

    def config(self, config_id: str) -> Config | None:
        if config_id in self.changed_configs:
            return self.changed_configs[config_id]
        if config_id not in self._read_configs:
            with self._store.read() as rows:
                self._read_configs[config_id] = rows.config(self._project, config_id)
        return self._read_configs[config_id]

    def deployment(self, deployment_id: str) -> Deployment | None:
        if deployment_id in self.changed_deployments:
            return self.changed_deployments[deployment_id]
        with self._store.read() as rows:
            return rows.deployment(self._project, deployment_id)

    def server_configs(self, server_id: str) -> list[Config]:
        with self._store.read() as rows:
            return server_configs(rows, self._project, server_id)

    def write(self, rows: Writer) -> None:
        rows.replace_software(Config, self._project, self.changed_configs)
        rows.replace_software(Deployment, self._project, self.changed_deployments)
        self.changed_configs, self.changed_deployments, self._read_configs = {}, {}, {}
