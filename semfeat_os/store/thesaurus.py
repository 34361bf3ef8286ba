"""The thesaurus of an index, and the fields that its themes need."""

from functools import lru_cache

from semfeat_os.cluster.connection import Cluster, path
from semfeat_os.encoders.checkpoints import model_name
from semfeat_os.store.catalog import Catalog
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.mapping import Mark, field_mapping, template
from semfeat_os.themes.thesaurus import Thesaurus, builtin_thesaurus


def stored_thesaurus(stored: StoredIndex) -> Thesaurus:
    if name := stored.settings.thesaurus:
        return _thesaurus(stored.cluster, stored.catalog.name, name)
    return builtin_thesaurus(model_name(stored.settings.model_identity))


def with_theme_fields(stored: StoredIndex) -> StoredIndex:
    """Maps them where an earlier release did not. It must come before a record with themes is written."""
    files = {"themes": "semfeat.mapping.json"}
    if stored.settings.keywords:
        files["theme_labels"] = "keywords.mapping.json"
    fields = {name: field_mapping(template(file), f"semfeat.{name}") for name, file in files.items()}
    ours = {index: mapping for index, mapping in stored.mappings.items() if Mark.from_mapping(mapping)}
    lacking = [index for index in ours if not all(field_mapping(ours[index], f"semfeat.{x}") for x in fields)]
    for index in lacking:
        semfeat = ours[index]["properties"]["semfeat"] | {"properties": fields}
        stored.cluster.request("PUT", path(index, "_mapping"), {"properties": {"semfeat": semfeat}})
    return StoredIndex.open(stored.cluster, stored.name) if lacking else stored


@lru_cache(4)
def _thesaurus(cluster: Cluster, catalog: str, name: str) -> Thesaurus:
    return Thesaurus.from_bytes(Catalog(cluster, catalog).blob(name), f"The thesaurus {name} in {catalog!r}")
