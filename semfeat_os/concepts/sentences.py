"""A vector for each word of captions, such that a sentence's embedding is about the sum of its words' vectors.

A picture's weight for a word is their dot product, so a plain bag-of-words query ranks sentences with no model.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import orjson
import safetensors.numpy

from semfeat_os.arrays import Floats, quantize_rows
from semfeat_os.encoders.checkpoints import PRESETS
from semfeat_os.errors import FormatError
from semfeat_os.settings import PACKAGE_DATA

FORMAT = 1


@dataclass(frozen=True, eq=False)
class WordVectors:
    forms: list[list[str]]
    """The spellings of each word that OpenSearch's `english` analyzer makes one term of, commonest first."""
    vectors: Floats
    """(words, d) Unit rows over `Frame.place_images`."""
    shares: Floats
    """(words,) The share of captions that have the word, in descending order."""

    @property
    def encoded(self) -> bytes:
        integers, scales = quantize_rows(self.vectors)
        header = np.frombuffer(orjson.dumps({"format": FORMAT, "forms": self.forms}), np.uint8)
        return safetensors.numpy.save({"header": header, "integers": integers, "scales": scales, "shares": self.shares})

    @classmethod
    def from_file(cls, path: Path) -> "WordVectors":
        arrays = safetensors.numpy.load_file(path)
        header = orjson.loads(arrays["header"].tobytes())
        if header["format"] != FORMAT:
            raise FormatError(f"{path} is from another release. Install semfeat-os again.")
        return cls(header["forms"], arrays["integers"] * arrays["scales"], arrays["shares"])


def words_path(preset: str) -> Path:
    return PACKAGE_DATA / f"{preset}.words"


@cache
def shipped_words(model: str) -> WordVectors | None:
    """Only the presets have them."""
    return WordVectors.from_file(words_path(model)) if model in PRESETS else None
