"""Photos in general, as a low-rank Gaussian over a model's embeddings: negatives for those who have none."""

from dataclasses import dataclass, fields

import numpy as np
import safetensors.numpy

from semfeat_os.concepts.frame import Floats, unit
from semfeat_os.errors import FormatError

FORMAT = 1
_RANK = 128


@dataclass(frozen=True)
class Background:
    """Probabilistic PCA (Tipping and Bishop, 1999)."""

    mean: Floats
    """(d,)"""
    axes: Floats
    """(r, d) The main directions, each as long as the deviation along it."""
    noise: Floats
    """(1,) The deviation that is left, spread over all directions."""

    @classmethod
    def fit(cls, embeddings: Floats) -> "Background":
        mean = embeddings.mean(axis=0)
        _, deviations, axes = np.linalg.svd((embeddings - mean) / len(embeddings) ** 0.5, full_matrices=False)
        rank = min(_RANK, len(embeddings) // 4)
        noise = np.sqrt(np.square(deviations[rank:]).sum(keepdims=True) / len(mean))
        return cls(mean, deviations[:rank, None] * axes[:rank], noise)

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """(count, d) unit embeddings of photos that never were."""
        along = random.standard_normal((count, len(self.axes)), np.float32) @ self.axes
        return unit(self.mean + along + self.noise * random.standard_normal(along.shape, np.float32))

    @property
    def encoded(self) -> bytes:
        arrays = {field.name: np.ascontiguousarray(getattr(self, field.name), np.float16) for field in fields(self)}
        return safetensors.numpy.save(arrays | {"format": np.array([FORMAT])})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Background":
        arrays = safetensors.numpy.load(data)
        if arrays["format"].item() != FORMAT:
            raise FormatError("The background statistics are from another release. Install semfeat-os again.")
        return cls(*(arrays[field.name].astype(np.float32) for field in fields(cls)))
