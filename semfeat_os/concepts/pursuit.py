"""Choosing the few concepts that stand for a query."""

import numpy as np

from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.frame import Floats, unit
from semfeat_os.concepts.semfeat import top

_POOL = 512
_AT_A_TIME = 2
_STEP = 0.22


def pursue(bank: Bank, direction: Floats, count: int) -> dict[str, float]:
    """Up to `count` concepts with weights of length one, for a (d,) direction among the concept models.

    The plain top of "a dog with a ball" is thirty kinds of dog. Here, as in matching pursuit, each pick takes part
    of what it explains away from the rest, so that the ball gets its turn.
    """
    scores = bank.directions @ unit(direction)
    pool = top(scores, _POOL)
    models, left = bank.directions[pool], scores[pool]
    weights = np.zeros(len(pool), np.float32)
    for _ in range(count // _AT_A_TIME):
        picks = top(np.where(weights > 0, 0, left), _AT_A_TIME)
        picks = picks[(left[picks] > 0) & (weights[picks] == 0)]
        weights[picks] = left[picks]
        left = left - _STEP * (models @ (weights[picks] @ models[picks]))
    weights = unit(weights)
    return {bank.lexicon.names[pool[at]]: float(weights[at]) for at in top(weights, count) if weights[at] > 0}
