"""What a user may choose about training."""

from dataclasses import dataclass
from typing import Literal, get_args

from semfeat_os.errors import UsageError

Reranker = Literal["sknn", "knn", "avg_sim"]

MIN_PHOTOS = 10
MIN_PHOTOS_WITH_NAME = 3
MAX_PHOTOS = 5000


@dataclass(frozen=True)
class TrainOptions:
    reranker: Reranker = "sknn"
    cut: int = 80
    """The percentage of each group's reranked photos to keep."""
    readmit: bool = True
    """Whether the cut stops early in a group that seems to have fewer wrong photos."""
    min_coherence: float = 0.7
    merge: bool = True
    """Whether groups that show the same thing become one concept."""
    max_photos: int = 300
    """A larger group is sampled."""
    from_name: bool = False
    """Whether each concept starts from what the model knows of its name, which lets a few photos suffice."""
    name_by_tags: bool = False
    prefix: str = ""
    """Put before every name."""
    skip_small: bool = False
    """Whether a group that is too small is left out, and not an error."""
    replace: bool = False
    """Whether a name may be taken over from a concept that has it."""
    alone: bool = False
    """Whether the built-in concepts leave the bank."""

    def __post_init__(self) -> None:
        if self.reranker not in get_args(Reranker):
            raise UsageError(f"The reranker must be one of {', '.join(get_args(Reranker))}, not {self.reranker!r}.")
        if not 10 <= self.cut <= 100:
            raise UsageError(f"The cut is a percentage from 10 to 100, not {self.cut}.")
        if not 0 <= self.min_coherence <= 1:
            raise UsageError(f"The least coherence must be between 0 and 1, not {self.min_coherence}.")
        if not MIN_PHOTOS <= self.max_photos <= MAX_PHOTOS:
            raise UsageError(f"The most photos a group must be from {MIN_PHOTOS} to {MAX_PHOTOS:,}.")

    @property
    def min_photos(self) -> int:
        return MIN_PHOTOS_WITH_NAME if self.from_name else MIN_PHOTOS
