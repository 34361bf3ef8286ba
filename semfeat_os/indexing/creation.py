"""Opening the index that `ingest` writes to, and creating it on the first run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from semfeat_os.cluster.connection import Cluster
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.building import builtin_bank
from semfeat_os.encoders.presets import DEFAULT_MODEL, canonical_name
from semfeat_os.errors import IndexRefusedError, UsageError
from semfeat_os.records import Progress
from semfeat_os.schema.catalog import create_index
from semfeat_os.schema.mapping import Mark, new_index
from semfeat_os.schema.settings import IndexSettings
from semfeat_os.schema.stored import StoredIndex, read_mappings, register

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder

MAX_K = 512


@dataclass(frozen=True)
class IndexChoices:
    """What a user may choose for an index. None keeps what it has, or takes the default for a new one."""

    model: str | None = None
    k: int | None = None
    thumbnails: bool | None = None
    gps: bool | None = None
    shards: int = 1
    gist: bool | None = None

    def __post_init__(self) -> None:
        if self.k is not None and not 1 <= self.k <= MAX_K:
            raise UsageError(f"K must be between 1 and {MAX_K}, not {self.k}.")
        if self.shards < 1:
            raise UsageError(f"An index needs at least one shard, not {self.shards}.")

    def applied_to(self, settings: IndexSettings) -> IndexSettings:
        chosen: dict[str, Any] = {"k": self.k, "thumbnails": self.thumbnails, "gps": self.gps}
        if self.gist is not None:
            settings = replace(settings, knowledge=(settings.knowledge or "wordnet") if self.gist else None)
        return replace(settings, **{name: value for name, value in chosen.items() if value is not None})


def first_settings(model: "Encoder", progress: Progress) -> tuple[IndexSettings, Bank]:
    bank = builtin_bank(model, progress)
    return IndexSettings(model.checkpoint.name, bank.model, bank.identity), bank


def open_for_ingest(
    cluster: Cluster, name: str, choices: IndexChoices, encoder: Callable[[str], "Encoder"], progress: Progress
) -> StoredIndex:
    if not cluster.exists(name):
        settings, bank = first_settings(encoder(choices.model or DEFAULT_MODEL), progress)
        mark = register(cluster, "ingest", choices.applied_to(settings), bank)
        create_index(cluster, name, new_index(mark, choices.shards))
    marks = [Mark.from_mapping(mapping) for mapping in read_mappings(cluster, name).values()]
    if not all(mark and mark.owner == "ingest" for mark in marks):
        raise IndexRefusedError(
            f"The index {name!r} was not created by `semfeat ingest`, which could overwrite its records. "
            "Name a new one with --index, or add concepts to this one with `semfeat enrich`."
        )
    if len(marks) > 1:
        raise IndexRefusedError(f"{name!r} covers {len(marks)} indexes. Name the one to write to with --index.")
    return with_choices(StoredIndex.open(cluster, name), choices, encoder)


def with_choices(stored: StoredIndex, choices: IndexChoices, encoder: Callable[[str], "Encoder"]) -> StoredIndex:
    """Records the choices in an existing index. Another model is refused; the same one may have moved."""
    model = canonical_name(choices.model) if choices.model else stored.settings.model
    if model != stored.settings.model:
        movable = stored.settings.model != stored.settings.model_identity
        stored.check_model(model, encoder(model).checkpoint.identity if movable else model)
    if replace(choices.applied_to(stored.settings), model=model) == stored.settings:
        return stored
    return stored.change(lambda latest: replace(choices.applied_to(latest.settings), model=model))
