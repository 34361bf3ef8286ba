"""What is to stay out of an index: the patterns of its sources, and the photos that were removed from it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import orjson

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.cluster.connection import Cluster
from semfeat_os.errors import FormatError
from semfeat_os.sources.files import location_path, path_location
from semfeat_os.store.catalog import Catalog
from semfeat_os.store.index import StoredIndex, store

FORMAT = 1


@dataclass(frozen=True)
class Exclusions:
    globs: dict[str, list[str]] = field(default_factory=dict)
    """By the source's absolute path."""
    removed: dict[str, list[str]] = field(default_factory=dict)
    """For each id, the location and the digest of its picture."""

    @cached_property
    def by_picture(self) -> dict[str, list[tuple[str, str]]]:
        """The ids and locations that were removed with each digest."""
        found = defaultdict(list)
        for id_, (location, digest) in self.removed.items():
            found[digest].append((id_, location))
        return found

    def to_bytes(self) -> bytes:
        globs = {path_location(source): each for source, each in self.globs.items()}
        return orjson.dumps({"format": FORMAT, "globs": globs, "removed": self.removed}, option=orjson.OPT_SORT_KEYS)


_NONE = Exclusions()


def stored_exclusions(stored: StoredIndex) -> Exclusions:
    name = stored.settings.exclusions
    return _read(stored.cluster, stored.catalog.name, name) if name else _NONE


def change_exclusions(stored: StoredIndex, edit: Callable[[Exclusions], Exclusions]) -> StoredIndex:
    def with_them(latest: StoredIndex) -> IndexSettings:
        new = edit(stored_exclusions(latest))
        return replace(latest.settings, exclusions=None if new == _NONE else store(latest, new.to_bytes()))

    return stored if edit(before := stored_exclusions(stored)) == before else stored.change(with_them)


@lru_cache(8)
def _read(cluster: Cluster, catalog: str, name: str) -> Exclusions:
    found = orjson.loads(Catalog(cluster, catalog).blob(name))
    if found["format"] > FORMAT:
        raise FormatError(f"The exclusions in {catalog!r} are from a later release. Upgrade semfeat-os.")
    return Exclusions({location_path(source): each for source, each in found["globs"].items()}, found["removed"])
