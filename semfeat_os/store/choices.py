"""What a user chooses for an index, and recording it there."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.builtin import builtin_bank
from semfeat_os.encoders.checkpoints import canonical_name, model_name
from semfeat_os.errors import UsageError
from semfeat_os.records import Progress
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.recovery import MAX_K

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder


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
    return IndexSettings(model.checkpoint.name, model.checkpoint.identity, bank.identity), bank


def with_choices(stored: StoredIndex, choices: IndexChoices, encoder: Callable[[str], "Encoder"]) -> StoredIndex:
    """Records the choices in an existing index. Another model is refused; the same one may have moved."""
    model = canonical_name(choices.model) if choices.model else stored.settings.model
    if model != stored.settings.model:
        movable = stored.settings.model != model_name(stored.settings.model_identity)
        stored.check_model(model, encoder(model).checkpoint.identity if movable else model)
    unchanged = replace(choices.applied_to(stored.settings), model=model) == stored.settings
    if unchanged and (stored.settled or stored.family is None):
        return stored
    return stored.change(lambda latest: replace(choices.applied_to(latest.settings), model=model))
