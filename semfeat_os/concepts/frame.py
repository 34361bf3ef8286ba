"""The statistics that place pictures and text in one space. They are frozen for the life of a bank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_WHITENING_POWER = -0.25
_VARIANCE_FLOOR = 0.05


def unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


@dataclass(frozen=True)
class Frame:
    image_mean: Floats
    """(d,) The mean embedding of diverse photos."""
    text_mean: Floats
    """(d,) The mean embedding of the vocabulary."""
    whitening: Floats
    """(d, d) The vocabulary's covariance to the power -1/4, which plays down what many names have in common."""
    colouring: Floats
    """(d, d) The inverse of `whitening`."""
    spread: Floats
    """(1,) The deviation of a centred text's dot product with unrelated photos: the unit of a text's score."""

    @classmethod
    def fit(cls, texts: Floats, images: Floats) -> "Frame":
        """From unit embeddings of the vocabulary (n, d) and of background photos (m, d)."""
        text_mean, image_mean = texts.mean(axis=0), images.mean(axis=0)
        centred = unit(texts - text_mean)
        variances, axes = np.linalg.eigh(centred.T @ centred)
        gains = (variances / variances.mean() + _VARIANCE_FLOOR) ** _WHITENING_POWER
        spread = (centred[::10] @ (images - image_mean).T).std()
        return cls(
            image_mean, text_mean, (axes * gains) @ axes.T, (axes / gains) @ axes.T, np.array([spread], np.float32)
        )

    def place_images(self, embeddings: Floats) -> Floats:
        """Unit, centred rows: what every concept model takes as its input."""
        return unit(embeddings - self.image_mean)

    def place_texts(self, embeddings: Floats) -> Floats:
        """Centred and whitened rows, not normalised. Their directions are the texts' concept models."""
        return (embeddings - self.text_mean) @ self.whitening
