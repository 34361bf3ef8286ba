"""Putting together the stages of training, with or without an index."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.builtin import builtin_background, builtin_bank, embed_names
from semfeat_os.concepts.editing import check_names, own_part
from semfeat_os.encoders.checkpoints import DEFAULT_MODEL
from semfeat_os.errors import UsageError
from semfeat_os.records import Failure, Progress, no_progress
from semfeat_os.runs.models import Models
from semfeat_os.settings import cores
from semfeat_os.store.index import StoredIndex
from semfeat_os.training.concepts.embedding import embedded
from semfeat_os.training.concepts.flickr import Flickr
from semfeat_os.training.concepts.gathering import (
    GroupFields,
    gather_indexed,
    gather_listed,
    photos_by_id,
    random_photos,
)
from semfeat_os.training.concepts.groups import Gathering, Group, Photo, named
from semfeat_os.training.concepts.learning import COLLECTION
from semfeat_os.training.concepts.trainer import Trainer, Training, large_enough
from semfeat_os.training.options import TrainOptions

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder


@dataclass(frozen=True)
class GroupSources:
    """Any mix of these gives the groups of one run."""

    paths: Sequence[str | Path] = ()
    """Folders, and tables with a group column and an `image` or the `id` of a record."""
    indexed: bool = False
    """Whether each value of the index's group field is a group."""
    fields: GroupFields = field(default_factory=GroupFields)
    name: str | None = None
    """Makes one group of this name from all the photos of the above."""
    pools: Sequence[str] = ()
    """Flickr groups, each as an id or address with an optional `NAME=` before it."""
    flickr: Flickr | None = None

    def __post_init__(self) -> None:
        for name in ("paths", "pools"):
            if isinstance(value := getattr(self, name), str | Path):
                object.__setattr__(self, name, (value,))
        if not (self.paths or self.indexed or self.pools) or "" in self.paths:
            raise UsageError("Name folders or a table of groups, or a field with --field, or a group with --flickr.")
        if self.pools and not self.flickr:
            raise UsageError("Flickr groups need `flickr=Flickr(YOUR_KEY)`.")


@dataclass(frozen=True)
class TrainingRun:
    """It changes nothing: the concepts come back as a bank."""

    bank: Bank
    encoder: Callable[[], "Encoder"]
    stored: StoredIndex | None = None
    threads: int | None = None
    progress: Progress = no_progress

    @classmethod
    def from_model(cls, model: str = DEFAULT_MODEL, progress: Progress = no_progress) -> "TrainingRun":
        """With no index and no server."""
        encoder = Models(progress=progress).named(model)
        return cls(builtin_bank(encoder, progress), lambda: encoder, progress=progress)

    def run(
        self, sources: GroupSources, options: TrainOptions, on_failure: Callable[[Failure], None] | None = None
    ) -> Training:
        report = on_failure or (lambda failure: None)
        groups = self._gather(sources, options.max_photos, report)
        # Reading the pictures may take hours, so whatever can fail without them fails first.
        large_enough(groups, options)
        if not options.name_by_tags:
            groups = self._named(groups, options)
        groups = embedded(groups, self.encoder, self._look_up, report, self.progress)
        if options.name_by_tags:
            groups = self._named(groups, options)
        trainer = Trainer(
            self.bank,
            builtin_background(self.bank, self.encoder, self.progress),
            lambda names: embed_names(self.encoder(), names, self.progress),
            self.threads or cores(),
            self.progress,
        )
        return trainer.train(groups, random_photos(self.stored, COLLECTION) if self.stored else (), options)

    def _gather(self, sources: GroupSources, limit: int, on_failure: Callable[[Failure], None]) -> list[Group]:
        gathering = Gathering(limit, sources.name)
        if sources.indexed:
            gather_indexed(self._index("--field"), sources.fields, gathering, self.progress)
        gather_listed(sources.paths, sources.fields, gathering, on_failure)
        groups = gathering.groups()
        for done, pool in enumerate(dict.fromkeys(sources.pools), 1):
            if sources.flickr:
                groups.append(sources.flickr.group(pool, limit))
                self.progress("Listing Flickr groups", done, len(sources.pools))
        return groups

    def _named(self, groups: list[Group], options: TrainOptions) -> list[Group]:
        groups = named(groups, options.name_by_tags, options.prefix)
        names = [group.name for group in large_enough(groups, options)]
        check_names(own_part(self.bank) if options.alone else self.bank, names, options.replace)
        return groups

    def _look_up(self, ids: list[str]) -> Mapping[str, Photo]:
        return photos_by_id(self._index("A table with ids and no images"), ids)

    def _index(self, what: str) -> StoredIndex:
        if not self.stored:
            raise UsageError(f"{what} needs an index. Leave out --model.")
        return self.stored
