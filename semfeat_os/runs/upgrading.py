"""Bringing the bank of an index that an earlier release made to today's edition, before records are written."""

from semfeat_os.cluster.connection import path
from semfeat_os.concepts.editing import with_edition
from semfeat_os.concepts.shipped import EDITION, is_shipped, shipped_bank
from semfeat_os.encoders.checkpoints import PRESETS, model_name
from semfeat_os.records import Progress
from semfeat_os.store.index import StoredIndex, stored_topics
from semfeat_os.store.mapping import field_mapping, grades_mapping
from semfeat_os.store.thesaurus import with_theme_fields


def with_todays_concepts(stored: StoredIndex, progress: Progress) -> StoredIndex:
    """The concepts that the user added, trained or removed stay so, and so do those that a topic weighs."""
    stored = _with_grades(with_theme_fields(stored))
    model = model_name(stored.settings.model_identity)
    # The usual index is known by its bank's identity, which spares a rerun the loading of the bank.
    if model not in PRESETS or is_shipped(stored.settings.bank) or stored.bank.edition >= EDITION:
        return stored
    needed = {name for topic in stored_topics(stored).topics.values() for name in topic.heaviest()}
    if with_edition(stored.bank, shipped_bank(model), needed) is stored.bank:
        return stored
    progress("Moving the index to this release's built-in concepts", 0, None)
    return stored.change_bank(lambda bank: with_edition(bank, shipped_bank(model), needed))


def _with_grades(stored: StoredIndex) -> StoredIndex:
    lacking = [name for name, mapping in stored.mappings.items() if not field_mapping(mapping, "semfeat.graded_words")]
    for name in lacking:
        stored.cluster.request("PUT", path(name, "_mapping"), grades_mapping())
    return StoredIndex.open(stored.cluster, stored.name) if lacking else stored
