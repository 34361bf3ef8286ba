"""Asking for a concept that was learned from photos."""

from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.pursuit import pursue
from semfeat_os.concepts.semfeat import LEARNED_LABEL
from semfeat_os.search.probes import KEEP, WORD_TERMS, Probe, concept_probe

_OWN = 1.0
_NEIGHBOURS = 0.5


def named_probe(bank: Bank, position: int) -> Probe:
    """For a concept of either kind."""
    return concept_probe(bank, position) if bank.lengths[position] else learned_probe(bank, position)


def learned_probe(bank: Bank, position: int) -> Probe:
    """Nearly all of the score is the concept's model on the stored vector, which `concepts apply` does not change.

    Its neighbours retrieve the records that do not have its term yet. A hit is kept from where it becomes a label.
    """
    name, weights, gain = bank.lexicon.names[position], bank.weights[position], KEEP / LEARNED_LABEL
    terms = {other: weight * _NEIGHBOURS for other, weight in pursue(bank, weights, WORD_TERMS).items()}
    return Probe(terms | {name: _OWN}, weights * gain, cosine=True, bias=bank.biases[position] * gain, concept=name)
