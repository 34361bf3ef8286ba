"""One picture's concepts, without writing anything."""

from dataclasses import dataclass
from pathlib import Path

from semfeat_os.api.index import PictureIndex
from semfeat_os.api.models import Models
from semfeat_os.concepts.building import builtin_bank
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.encoders.presets import DEFAULT_MODEL
from semfeat_os.records import Progress, no_progress
from semfeat_os.schema.document import Annotator
from semfeat_os.schema.settings import IndexSettings
from semfeat_os.schema.vectors import as_stored


@dataclass(frozen=True)
class Description:
    labels: dict[str, float]
    """The confident concepts, each with its confidence in 0..1."""
    concepts: dict[str, int]
    """The Semfeat vector: what `semfeat.visual` would hold."""


class Describer:
    def __init__(self, encoder: Encoder, annotator: Annotator) -> None:
        self._encoder = encoder
        self._annotator = annotator

    @classmethod
    def from_model(cls, model: str = DEFAULT_MODEL, progress: Progress = no_progress) -> "Describer":
        """With the built-in concepts, and no server."""
        encoder = Models(progress=progress).named(model)
        bank = builtin_bank(encoder, progress)
        return cls(encoder, Annotator(bank, IndexSettings(encoder.checkpoint.name, bank.model, bank.identity)))

    @classmethod
    def from_index(cls, index: PictureIndex) -> "Describer":
        """With the index's own model and concepts."""
        return cls(index.encoder(), Annotator.from_index(index.stored()))

    def describe(self, picture: bytes | str | Path) -> Description:
        (semfeat,) = self._annotator.extractor.extract(as_stored(self._encoder.encode_picture(picture)[None]))
        return Description(semfeat.labels, semfeat.terms)
