"""The gist ranker and the topics that an index has been taught, which its catalog holds."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from semfeat_os.cluster.connection import Cluster
from semfeat_os.gist.formats import identity
from semfeat_os.gist.topics import NO_TOPICS, TopicSet
from semfeat_os.schema.catalog import Catalog
from semfeat_os.schema.settings import IndexSettings
from semfeat_os.schema.stored import StoredIndex


def stored_topics(stored: StoredIndex) -> TopicSet:
    name = stored.settings.topics
    return _topics(stored.cluster, stored.catalog.name, name) if name else NO_TOPICS


def change_topics(stored: StoredIndex, edit: Callable[[TopicSet], TopicSet]) -> StoredIndex:
    def with_topics(latest: StoredIndex) -> IndexSettings:
        topics = edit(stored_topics(latest))
        return replace(latest.settings, topics=store(latest, topics.to_bytes()) if topics.topics else None)

    return stored.change(with_topics)


def store(stored: StoredIndex, data: bytes) -> str:
    """Puts bytes in the catalog, and gives the identity for the settings to name them by."""
    stored.catalog.put_blob(identity(data), data)
    return identity(data)


@lru_cache(8)
def _topics(cluster: Cluster, catalog: str, name: str) -> TopicSet:
    return TopicSet.from_bytes(Catalog(cluster, catalog).blob(name), f"The set of topics {name} in {catalog!r}")
