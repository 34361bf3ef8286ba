"""The stored search templates, which let any HTTP client search with one request and no model."""

from functools import cache

import yaml

from semfeat_os.cluster.connection import Cluster, RequestRefused, path
from semfeat_os.records import Json
from semfeat_os.settings import templates_dir
from semfeat_os.store.index import StoredIndex

TEMPLATES = ("semfeat-search", "semfeat-concepts", "semfeat-similar")


def install_templates(stored: StoredIndex) -> bool:
    """False where the cluster refuses stored scripts. They name no index, so one copy serves the whole cluster."""
    try:
        # Each write is a change of the cluster's state, which every node must acknowledge.
        for name in outdated_templates(stored.cluster):
            stored.cluster.request("PUT", path("_scripts", name), _template(name))
    except RequestRefused:
        return False
    return True


def outdated_templates(cluster: Cluster) -> list[str]:
    return [name for name in TEMPLATES if _installed(cluster, name) != _template(name)["script"]["source"]]


def remove_templates(cluster: Cluster) -> None:
    for name in TEMPLATES:
        if _installed(cluster, name) is not None:
            cluster.request("DELETE", path("_scripts", name))


def remove_templates_under(cluster: Cluster, prefix: str) -> None:
    state = cluster.request("GET", "/_cluster/state/metadata", params={"filter_path": "metadata.stored_scripts.*.lang"})
    for name in state.get("metadata", {}).get("stored_scripts", ()):
        if name.startswith(prefix):
            cluster.request("DELETE", path("_scripts", name))


@cache
def _template(name: str) -> Json:
    return yaml.safe_load((templates_dir() / f"{name}.yaml").read_bytes())


def _installed(cluster: Cluster, name: str) -> str | None:
    try:
        return cluster.request("GET", path("_scripts", name))["script"]["source"]
    except RequestRefused as error:
        if error.status == 404:
            return None
        raise
