"""From groups of embedded photos to a bank of their concepts, with an account of each group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from semfeat_os.arrays import Floats, unit
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.builtin import Background
from semfeat_os.concepts.editing import own_concept
from semfeat_os.errors import TrainingError
from semfeat_os.parallel import threaded
from semfeat_os.records import Progress, no_progress
from semfeat_os.training.concepts.groups import Group, Photo, embeddings_of, merge_redundant
from semfeat_os.training.concepts.learning import Learned, Negatives, learn
from semfeat_os.training.options import MIN_PHOTOS_WITH_NAME, TrainOptions


@dataclass(frozen=True)
class GroupResult:
    group: Group
    verdict: Literal["learned", "incoherent", "too small"]
    coherence: float | None = None
    kept: Sequence[Photo] = ()
    """The most typical first."""
    dropped: Sequence[Photo] = ()


@dataclass(frozen=True)
class Training:
    outcomes: list[GroupResult]
    bank: Bank
    """The learned concepts alone. It is empty if no group gave one."""

    def concepts(self) -> Bank:
        """`bank`, for those who need it to have something in it."""
        if not len(self.bank):
            best = max(outcome.coherence or 0 for outcome in self.outcomes)
            raise TrainingError(
                f"No group's photos can be told from other photos: the best coherence is {best:.2f}, and chance is "
                "0.5. Choose photos that look more alike, or lower --min-coherence."
            )
        return self.bank


def large_enough(groups: Sequence[Group], options: TrainOptions) -> list[Group]:
    small = [group for group in groups if len(group.photos) < options.min_photos]
    if small and (not options.skip_small or len(small) == len(groups)):
        listed = ", ".join(f"{group.name!r} has {len(group.photos)}" for group in small[:5])
        remedies = [
            "Add photos",
            *([] if options.from_name else [f"pass --from-name, for which {MIN_PHOTOS_WITH_NAME} are enough"]),
            *([] if len(small) == len(groups) else ["leave out such groups with --skip-small"]),
        ]
        raise TrainingError(
            f"A group needs at least {options.min_photos} readable photos, and {listed}"
            f"{f' ({len(small):,} groups are too small)' if len(small) > 5 else ''}. {', or '.join(remedies)}."
        )
    return [group for group in groups if len(group.photos) >= options.min_photos]


@dataclass(frozen=True)
class Trainer:
    base: Bank
    """The bank whose model and frame the concepts are for."""
    background: Background
    embed_names: Callable[[list[str]], Floats]
    threads: int = 1
    progress: Progress = no_progress

    def train(self, groups: Sequence[Group], collection: Sequence[Photo], options: TrainOptions) -> Training:
        """`collection` is a random sample of the photos that will be searched, if there are any yet."""
        frame, usable = self.base.frame, large_enough(groups, options)
        if options.merge:
            usable = merge_redundant(usable, frame, options.max_photos)
        pool = Negatives.draw(usable, collection, self.background, frame)
        starts: list[Floats | None] = [None] * len(usable)
        if options.from_name:
            starts = list(unit(frame.place_texts(self.embed_names([group.name for group in usable]))))

        def one(at: int) -> Learned:
            return learn(usable[at], frame.place_images(embeddings_of(usable[at].photos)), pool, options, starts[at])

        outcomes, models = [], []
        with threadpool_limits(1):
            for group, learned in zip(usable, threaded(one, range(len(usable)), self.threads), strict=True):
                outcomes.append(_outcome(group, learned, options))
                if outcomes[-1].verdict == "learned":
                    models.append((own_concept(group.name, group.merged), learned))
                self.progress("Training", len(outcomes), len(usable))
        outcomes += [GroupResult(group, "too small") for group in groups if len(group.photos) < options.min_photos]
        weights = np.array([model.weights for _, model in models], np.float32).reshape(-1, len(frame.image_mean))
        biases = np.array([model.bias for _, model in models], np.float32)
        return Training(
            outcomes, Bank.from_models(self.base.model, frame, [each for each, _ in models], weights, biases)
        )


def _outcome(group: Group, learned: Learned, options: TrainOptions) -> GroupResult:
    return GroupResult(
        group,
        "learned" if learned.coherence >= options.min_coherence else "incoherent",
        learned.coherence,
        [group.photos[at] for at in learned.order if learned.kept[at]],
        [group.photos[at] for at in learned.order if not learned.kept[at]],
    )
