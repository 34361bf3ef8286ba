"""Asking for a concept that was learned from photos."""

from functools import lru_cache

from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.frame import unit
from semfeat_os.concepts.semfeat import LEARNED_LABEL, top
from semfeat_os.search.probes import ANSWER, KEEP, Probe, concept_probe

_TYPICAL = 0.4
"""About two in three of a group's photos score this. There is an answer if some record does."""
_OWN = 0.3
_NEIGHBOURS = 48
_NEIGHBOUR = 0.03


@lru_cache(2048)
def named_probe(bank: Bank, position: int) -> Probe:
    """For a concept of either kind."""
    return concept_probe(bank, position) if bank.lengths[position] else learned_probe(bank, position)


def learned_probe(bank: Bank, position: int) -> Probe:
    """Nearly all of the score is the concept's model on the stored vector, which `concepts apply` does not change.

    Its neighbours retrieve the records that do not have its term yet. A hit is kept from where it becomes a label.
    """
    names, weights = bank.lexicon.names, bank.weights[position]
    likeness = bank.weights @ weights
    likeness[position] = 0
    if bank.lengths.any():
        # Other learned concepts may be as new as this one.
        likeness[bank.lengths == 0] = 0
    near = [at for at in top(likeness, _NEIGHBOURS) if likeness[at] > 0]
    terms = {names[at]: float(share) for at, share in zip(near, _NEIGHBOUR * unit(likeness[near]), strict=True)}
    gain = (ANSWER - KEEP) / (_TYPICAL - LEARNED_LABEL)
    bias = KEEP + gain * (float(bank.biases[position]) - LEARNED_LABEL)
    return Probe(terms | {names[position]: _OWN}, weights * gain, cosine=True, bias=bias)
