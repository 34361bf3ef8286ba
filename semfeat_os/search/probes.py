"""Words, sentences and examples as concept terms to retrieve by, and a vector to rescore by.

Every score is in one unit: the deviation of a text's match with unrelated photos.
"""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.frame import Floats, unit
from semfeat_os.concepts.pursuit import pursue
from semfeat_os.encoders.quantization import quantize_rows
from semfeat_os.records import Json

ANSWER = 4.6
"""A query has an answer only if its best hit scores this much."""
KEEP = 3.4
"""In an answer, hits that score less are left out."""

_TEXT_TERMS = 20
_EXAMPLE_TERMS = 32
_FEEDBACK_TERMS = 16

_TEXT_SPARSE = 2.5
_TEXT_MEAN_KEPT = 0.15
_HUB_PENALTY = 0.55
_EXAMPLE_DENSE = 12.0
_EXAMPLE_SPARSE = 5.0
_FEEDBACK = 0.55
_COPY_COSINE = 0.6
_COPY_SLOPE = 200.0


@dataclass(frozen=True)
class Probe:
    """Adds `sum(terms * the record's weights / WEIGHT_SCALE)` in retrieval, and this in rescoring:

    `direction @ (x - image_mean)`, over that difference's length if `cosine`, less `hub * hubness`, plus `bias`.
    """

    terms: Mapping[str, float]
    direction: Floats
    cosine: bool = False
    hub: float = 0.0
    bias: float = 0.0
    rival: bool = False
    """Among rivals only a record's best counts. Other probes add up."""

    def times(self, factor: float) -> "Probe":
        terms = {name: weight * factor for name, weight in self.terms.items()}
        return replace(
            self, terms=terms, direction=self.direction * factor, hub=self.hub * factor, bias=self.bias * factor
        )

    def parameters(self, bank: Bank) -> Json:
        """For `rescore.painless`."""
        integers, scales = quantize_rows(self.direction[None])
        return {
            "vector": base64.b64encode(integers.tobytes()).decode(),
            "scale": scales.item(),
            "centre": float((integers * scales)[0] @ bank.frame.image_mean),
            "cosine": self.cosine,
            "hub": float(self.hub),
            "bias": float(self.bias),
            "rival": self.rival,
        }


def sentence_probe(bank: Bank, embedding: Floats) -> Probe:
    return _text_probe(bank, embedding, embedding - bank.frame.text_mean)


def name_probe(bank: Bank, embedding: Floats) -> Probe:
    """A bare name's embedding is mostly what all names share, so it is half whitened. That would harm a sentence."""
    centred = embedding - bank.frame.text_mean
    whitened = unit(bank.frame.place_texts(embedding)) * np.linalg.norm(centred)
    return _text_probe(bank, embedding, (centred + whitened) / 2)


def _text_probe(bank: Bank, embedding: Floats, centred: Floats) -> Probe:
    frame = bank.frame
    direction = centred + _TEXT_MEAN_KEPT * frame.text_mean
    length = float(np.linalg.norm(direction))
    terms = _scaled(pursue(bank, frame.place_texts(embedding), _TEXT_TERMS), _TEXT_SPARSE)
    return Probe(terms, direction / (length * frame.spread), hub=_HUB_PENALTY / length)


def concept_probe(bank: Bank, position: int) -> Probe:
    """For a concept that is known by its name. From the bank alone: no model is needed."""
    embedding = bank.centred_texts(np.array([position]))[0] + bank.frame.text_mean
    return name_probe(bank, embedding)


def example_probe(bank: Bank, embedding: Floats, count: int = _EXAMPLE_TERMS) -> Probe:
    return _picture_probe(bank, bank.frame.place_images(embedding), count)


def feedback_probes(bank: Bank, embedding: Floats, neighbours: Floats) -> list[Probe]:
    """An example moved towards its (m, d) nearest records (Rocchio), which finds more of its kind.

    A typical picture of that kind could then beat the example's own original. So a steep rival comes too, which only
    the nearest record reaches, and any that is nearer still.
    """
    own, near = bank.frame.place_images(embedding), bank.frame.place_images(neighbours)
    cosines = np.maximum(near @ own, 0)
    moved = _picture_probe(bank, unit(own + _FEEDBACK * cosines @ near), _FEEDBACK_TERMS)
    bias = _EXAMPLE_DENSE + _EXAMPLE_SPARSE - max(float(cosines.max()), _COPY_COSINE) * _COPY_SLOPE
    return [moved, Probe({}, own * _COPY_SLOPE, cosine=True, bias=bias, rival=True)]


def _picture_probe(bank: Bank, direction: Floats, count: int) -> Probe:
    terms = _scaled(pursue(bank, direction, count), _EXAMPLE_SPARSE)
    return Probe(terms, direction * _EXAMPLE_DENSE, cosine=True, rival=True)


def _scaled(terms: Mapping[str, float], factor: float) -> dict[str, float]:
    return {name: weight * factor for name, weight in terms.items()}
