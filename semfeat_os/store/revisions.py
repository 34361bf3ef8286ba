"""Which settings an index has, and moving it to others without touching its copies.

A copy has its original's mark, and the catalog does not hear of it. So stored settings never change: a change stores
another revision. One document for each mark lists the indexes that have moved on, which makes a change one guarded
write. The index's own mark then names the revision too, for the copies that are yet to be made.
"""

from dataclasses import dataclass, replace
from typing import Self

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import digest
from semfeat_os.cluster.connection import Cluster, RequestRefused, path
from semfeat_os.errors import FormatError
from semfeat_os.records import Json
from semfeat_os.store.catalog import Catalog
from semfeat_os.store.mapping import Mark, remarked

FORMAT = 1


def settings_id(key: str, revision: str = "") -> str:
    return f"settings-{key}-{revision}" if revision else f"settings-{key}"


@dataclass(frozen=True)
class Family:
    """The indexes that bear one mark: those that were enriched together, and all copies."""

    catalog: Catalog
    mark: Mark
    document: Json | None
    """None until one of them is changed."""

    @classmethod
    def read(cls, cluster: Cluster, mark: Mark) -> Self:
        catalog = Catalog(cluster, mark.catalog)
        document = catalog.get(f"family-{mark.key}")
        if document and document["_source"]["format"] > FORMAT:
            raise FormatError(f"{mark.catalog!r} was changed by a later release. Upgrade semfeat-os to open it.")
        return cls(catalog, mark, document)

    @property
    def listed(self) -> dict[str, Json]:
        """For each index that has been changed: its `uuid`, its `revision`, and the names that it is `shared` under."""
        return self.document["_source"]["indexes"] if self.document else {}

    def revisions(self, mappings: dict[str, Json], name: str = "") -> dict[str, str]:
        """The revision of each of these indexes that bears the mark, as they are opened together under `name`."""
        marks = {index: Mark.from_mapping(mapping) for index, mapping in mappings.items()}
        marked = {index: mark.revision for index, mark in marks.items() if mark and mark == self.mark}
        own = {index: self._revision(index, marked[index]) for index in marked if index in self.listed}
        # An index that has joined an enriched alias follows the others, however old the mark that it came with.
        joined = min((own[index] for index in own if name in self.listed[index].get("shared", ())), default=None)
        return {index: own.get(index, joined or revision) for index, revision in marked.items()}

    def _revision(self, index: str, marked: str) -> str:
        """Where list and mark differ, either a change was cut short, or an older copy has taken the name."""
        entry = self.listed[index]
        if entry["revision"] == marked:
            return marked
        try:
            same = _uuid(self._describe(index)[index]) == entry["uuid"]
        except RequestRefused as error:
            if error.status != 403:
                raise
            same = False
        return entry["revision"] if same else marked

    def move(self, name: str, settings: IndexSettings) -> None:
        """Gives new settings to the indexes behind `name`. Refused with status 409 if the list has changed since."""
        indexes = self._changing_together(name)
        # Putting the marks that they have finds out, before anything is stored, whether this user may.
        for index, found in indexes.items():
            self._put_mark(index, found, (Mark.from_mapping(found["mappings"]) or self.mark).revision)
        revision = digest(settings.to_json())
        self.catalog.put(settings_id(self.mark.key, revision), settings.to_json())
        self.list(self.listed | {index: self._entry(index, found, revision, name) for index, found in indexes.items()})
        marked: dict[str, str] = {}
        # A quicker change may have put its mark before ours.
        while (latest := self._latest(indexes)) != marked:
            for index, listed in latest.items():
                self._put_mark(index, indexes[index], listed)
            marked = latest

    def list(self, indexes: dict[str, Json]) -> None:
        self.catalog.replace(f"family-{self.mark.key}", {"format": FORMAT, "indexes": indexes}, self.document)

    def _entry(self, index: str, found: Json, revision: str, name: str) -> Json:
        earlier = self.listed.get(index, {}).get("shared", ())
        shared = {name, *earlier, *(() if _is_copy(index, found) else found["aliases"])} - {index}
        return {
            "uuid": _uuid(found),
            "revision": revision,
            "shared": sorted(shared) if self.mark.owner == "enrich" else [],
        }

    def _latest(self, indexes: dict[str, Json]) -> dict[str, str]:
        listed = self.read(self.catalog.cluster, self.mark).listed
        return {index: listed[index]["revision"] for index in indexes if index in listed}

    def _changing_together(self, name: str) -> dict[str, Json]:
        """Enriched indexes take along the others of their aliases, but no clone or restored copy among those."""
        named = self._describe(name)
        aliases = {alias for index, found in named.items() if not _is_copy(index, found) for alias in found["aliases"]}
        if self.mark.owner == "enrich" and name in named and aliases:
            beside = self._describe(",".join(sorted(aliases)))
            beside = {index: found for index, found in beside.items() if not _is_copy(index, found)}
            revisions = self.revisions({index: found["mappings"] for index, found in beside.items()})
            named |= {index: beside[index] for index in revisions if revisions[index] == revisions.get(name)}
        return {index: found for index, found in named.items() if Mark.from_mapping(found["mappings"]) == self.mark}

    def _describe(self, name: str) -> dict[str, Json]:
        return self.catalog.cluster.request("GET", path(name), params={"flat_settings": True})

    def _put_mark(self, index: str, found: Json, revision: str) -> None:
        mapping = remarked(found["mappings"], replace(self.mark, revision=revision))
        self.catalog.cluster.request("PUT", path(index, "_mapping"), mapping, patient=True)


def _uuid(found: Json) -> str:
    return found["settings"]["index.uuid"]


def _is_copy(index: str, found: Json) -> bool:
    """A restored index keeps the name that its original was created with, which may be date maths."""
    created_as = found["settings"].get("index.provided_name", index)
    return "index.resize.source.uuid" in found["settings"] or (created_as != index and not created_as.startswith("<"))
