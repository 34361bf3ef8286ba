"""The thesaurus of an index."""

from functools import lru_cache

from semfeat_os.cluster.connection import Cluster
from semfeat_os.encoders.checkpoints import model_name
from semfeat_os.store.catalog import Catalog
from semfeat_os.store.index import StoredIndex
from semfeat_os.themes.thesaurus import Thesaurus, builtin_thesaurus


def stored_thesaurus(stored: StoredIndex) -> Thesaurus:
    if name := stored.settings.thesaurus:
        return _thesaurus(stored.cluster, stored.catalog.name, name)
    return builtin_thesaurus(model_name(stored.settings.model_identity))


@lru_cache(4)
def _thesaurus(cluster: Cluster, catalog: str, name: str) -> Thesaurus:
    return Thesaurus.from_bytes(Catalog(cluster, catalog).blob(name), f"The thesaurus {name} in {catalog!r}")
