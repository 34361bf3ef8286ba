"""Small banks over random vectors."""

import numpy as np

from semfeat_os.arrays import unit
from semfeat_os.concepts.bank import Bank, Frame
from semfeat_os.concepts.editing import own_concept
from semfeat_os.concepts.lexicon import Concept


def rows(count, seed=0):
    return unit(np.random.default_rng(seed).standard_normal((count, 24), np.float32))


FRAME = Frame.fit(rows(200, 1), rows(200, 2))


def named_bank(concepts, seed=0):
    concepts = [Concept(each, "thing") if isinstance(each, str) else each for each in concepts]
    return Bank.from_texts("model", FRAME, concepts, rows(len(concepts), seed))


def learned_bank(concepts, seed=0, bias=0.0):
    concepts = [own_concept(each) if isinstance(each, str) else each for each in concepts]
    return Bank.from_models("model", FRAME, concepts, rows(len(concepts), seed), np.full(len(concepts), bias))
