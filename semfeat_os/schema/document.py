"""From a picture's embedding and text to the `semfeat` object of its record."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.frame import Floats
from semfeat_os.concepts.semfeat import Extractor, Semfeat
from semfeat_os.concepts.words import Wording
from semfeat_os.records import Json
from semfeat_os.schema.keywords import flags
from semfeat_os.schema.settings import IndexSettings
from semfeat_os.schema.stamp import Stamp
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.schema.vectors import as_stored, pack_vector


@dataclass(frozen=True, slots=True)
class Seen:
    """All that is kept of a picture. Its terms can be computed again from this alone."""

    embedding: Floats
    texts: Sequence[str] = ()
    """Each tag, title and caption."""
    stamp: Stamp = field(default_factory=Stamp)
    """Its `file`, `picture` and `text` parts."""
    thumbnail: str | None = None


class Annotator:
    """Safe to share between threads."""

    def __init__(self, bank: Bank, settings: IndexSettings) -> None:
        self.settings = settings
        self.extractor = Extractor(bank, settings.k)
        self._wording = Wording(bank.lexicon)
        self._shared = Stamp.from_settings(settings)

    @classmethod
    def from_index(cls, stored: StoredIndex) -> "Annotator":
        return cls(stored.bank, stored.settings)

    def annotate(self, pictures: Sequence[Seen]) -> list[Json]:
        """The `semfeat` object of each. Sixteen or more at a time cost much less than one by one."""
        if not pictures:
            return []
        embeddings = as_stored(np.stack([seen.embedding for seen in pictures]))
        return list(map(self._object, pictures, embeddings, self.extractor.extract(embeddings)))

    def _object(self, seen: Seen, embedding: Floats, semfeat: Semfeat) -> Json:
        stamp = replace(self._shared, file=seen.stamp.file, picture=seen.stamp.picture, text=seen.stamp.text)
        found: Json = {
            "labels": list(semfeat.labels),
            "visual": semfeat.terms,
            "stamp": stamp.terms(),
            "vector": pack_vector(embedding, self.extractor.bank.frame.image_mean, semfeat.hubness),
        }
        if self.settings.keywords:
            found["words"] = self._wording.text(semfeat, {})
            found["label_words"] = self._wording.label_text(semfeat.labels)
        else:
            found["flags"] = flags(found)
        return found | {"thumbnail": seen.thumbnail} if seen.thumbnail else found


def texts_of(source: Json, fields: Sequence[str]) -> list[str]:
    return [value for name in fields for value in values_at(source, name) if isinstance(value, str) and value.strip()]


def values_at(source: object, name: str) -> list[object]:
    """Every value of a dotted field, whether `_source` spells it with nested objects, arrays or dotted keys."""
    if isinstance(source, list):
        return [value for item in source for value in values_at(item, name)]
    if not name:
        return [] if source is None else [source]
    if not isinstance(source, dict):
        return []
    return [
        value
        for key, inner in source.items()
        if name == key or name.startswith(f"{key}.")
        for value in values_at(inner, name[len(key) + 1 :])
    ]
