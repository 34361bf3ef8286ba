"""Labels for the shipped ranker: a concept is relevant if other people's captions name it or a kind of it."""

from collections.abc import Sequence

import numpy as np

from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.mentions import mentions
from semfeat_os.gist.pipeline import GistFinder
from semfeat_os.training.ranker import Judged

_ANY_DEPTH = 20


def judged_by_captions(finder: GistFinder, semfeat: Semfeat, texts: Sequence[str], captions: Sequence[str]) -> Judged:
    """`texts` is what the record itself has, and must not be among the `captions`."""
    found, relevant = finder.candidates(semfeat, texts), named_nodes(finder.anchors, captions)
    return Judged(found.features, np.array([float(node in relevant) for node in found.nodes]))


def named_nodes(anchors: Anchors, captions: Sequence[str]) -> set[int]:
    """Each phrase in its first sense, so that the picture has no say in its own labels."""
    named = {anchors.of_phrase(phrase)[0] for text in captions for phrase, _ in mentions(text, anchors.of_phrase)}
    concepts = [at for node in named if (at := anchors.concept(node)) is not None]
    keywords = (anchors.lexicon.names[above] for at in concepts for above in anchors.lexicon.broader[at])
    named |= {node for name in keywords for node in anchors.of_concept(name)}
    return named | {upper for node in named for upper in anchors.base.ancestors(node, _ANY_DEPTH)}
