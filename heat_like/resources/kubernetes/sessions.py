"""Turns a login into a connection to the cluster that it has noted, and keeps that for a while."""

import hashlib
import json
import os
import threading
from pathlib import Path
from typing import Any

from cachetools import TTLCache, cached

from heat_like.resources.connector import NoLogin
from heat_like.resources.contract import Login
from heat_like.resources.kubernetes.api import Api, Refusal

# The client's loaders share one table of temporary files, which has no lock.
_LOADING = threading.Lock()


def _kubeconfigs() -> list[Path]:
    listed = (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    return [path for name in listed if (path := Path(os.path.expanduser(name))).is_file() and path.stat().st_size]


def _key(login: Login) -> str:
    return json.dumps([login, [(str(path), path.stat().st_mtime_ns) for path in _kubeconfigs()]], sort_keys=True)


# The time is that for which a change of a file that kubeconfig refers to may go unseen.
@cached(TTLCache(64, 600), key=_key, lock=threading.Lock())
def connect(login: Login) -> Api:
    return enter(login["context"], login)[0]


def enter(context: str, stored: Login | None) -> tuple[Api, Login]:
    """An empty context is the current one. Raises NoLogin if it leads to another cluster than `stored` has noted."""
    from kubernetes.client import Configuration

    configuration = Configuration()
    with _LOADING:
        if paths := _kubeconfigs():
            context, namespace = _load_kubeconfig(configuration, paths, context)
        elif context:
            raise NoLogin(f'there is no kubeconfig with the context "{context}": set KUBECONFIG')
        else:
            namespace = _load_service_account(configuration)
    api, source = Api(configuration), f'the context "{context}"' if context else "the service account"
    authority = Path(configuration.ssl_ca_cert).read_bytes() if configuration.ssl_ca_cert else b""
    login = {
        "context": context,
        "server": api.server,
        "authority": hashlib.sha256(authority).hexdigest(),
        "cluster_id": _cluster_id(api, source),
        "namespace": namespace or "default",
    }
    if not stored:
        return api, login
    marks = ["cluster_id"] if login["cluster_id"] and stored["cluster_id"] else ["server", "authority"]
    if any(login[mark] != stored[mark] for mark in marks):
        raise NoLogin(f"the stack is in the cluster that was at {stored['server']}, and {source} leads to another")
    return api, login | {"namespace": stored["namespace"], "cluster_id": stored["cluster_id"] or login["cluster_id"]}


def _cluster_id(api: Api, source: str) -> str:
    """The uid of kube-system lasts as long as the cluster does. Empty for a user who may not read it."""
    try:
        return str(api.call("GET", "/api/v1/namespaces/kube-system")["metadata"]["uid"])
    except Refusal as refusal:
        if refusal.status == 401 or "system:anonymous" in refusal.words:
            raise NoLogin(f"{api.server} does not take the credentials of {source}: {refusal.words}") from None
        if refusal.status != 403:
            raise
        return ""


def _load_kubeconfig(configuration: Any, paths: list[Path], context: str) -> tuple[str, str | None]:
    """Gives the context, and its namespace. The client's errors quote the file, tokens and all."""
    from kubernetes.config.kube_config import ConfigException, KubeConfigLoader, KubeConfigMerger

    listed = os.pathsep.join(map(str, paths))
    try:
        merger = KubeConfigMerger(listed)
        files = merger.config_files.values()
        # The client would take the last file's current context, where kubectl takes the first's.
        context = context or next(filter(None, (content.get("current-context") for content in files)), "")
        if not context:
            raise NoLogin(f"{listed} has no current context: choose one with `kubectl config use-context`")
        if not any(entry["name"] == context for content in files for entry in content.get("contexts") or ()):
            raise NoLogin(f'{listed} has no context "{context}"')
        loader = KubeConfigLoader(merger.config, context, config_base_path=None)
        configuration.host = ""
        loader.load_and_set(configuration)
    except NoLogin:
        raise
    except Exception as error:  # the client checks little, and fails in any way on a file of the wrong shape
        cause = str(error).partition(" in ")[0] if isinstance(error, ConfigException | OSError) else "it is malformed"
        raise NoLogin(f"cannot use the kubeconfig {listed}: {cause}") from None
    if not configuration.host:
        raise NoLogin(f'the context "{context}" of {listed} has no server')
    return context, loader.current_context["context"].get("namespace")


def _load_service_account(configuration: Any) -> str | None:
    """Gives its namespace."""
    from kubernetes.config import ConfigException, incluster_config

    try:
        incluster_config.load_incluster_config(configuration)
    except (ConfigException, OSError):
        raise NoLogin("Kubernetes needs credentials: set KUBECONFIG, or run in a Pod with a service account") from None
    namespace = Path(incluster_config.SERVICE_TOKEN_FILENAME).with_name("namespace")
    return namespace.read_text().strip() if namespace.is_file() else None
