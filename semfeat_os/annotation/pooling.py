"""One record's concepts from several views: the pictures of a product, or the stretches of a panorama."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from semfeat_os.concepts.regions import TERMS, Regions
from semfeat_os.concepts.semfeat import Semfeat

Weight = TypeVar("Weight", int, float)

_MOST_VIEWS = 3
"""A record keeps as many terms as this many pictures have."""


def pooled_regions(views: Sequence[Regions]) -> Regions:
    """A label has the place where it is strongest."""
    terms = _best(view.terms for view in views)
    found = sorted((view.terms.get(name, 0), name, box) for view in views for name, box in view.places.items())
    places = {name: box for _, name, box in found}
    most = TERMS * min(len(views), _MOST_VIEWS)
    return Regions({name: terms[name] for at, name in enumerate(terms) if at < most or name in places}, places)


def pooled_semfeat(whole: Semfeat, views: Sequence[Semfeat]) -> Semfeat:
    """`whole` is that of the mean of their embeddings, in which a thing that one view shows is faint."""
    return replace(
        whole,
        terms=dict(islice(_best(view.terms for view in views).items(), len(whole.terms) * _MOST_VIEWS)),
        labels=_best(view.labels for view in views),
        votes=_best(view.votes for view in views),
        hides_primates=all(view.hides_primates for view in views),
        youth=max(view.youth for view in views),
    )


def _best(weights: Iterable[Mapping[str, Weight]]) -> dict[str, Weight]:
    """Each name's highest weight, the heaviest first."""
    best: dict[str, Weight] = {}
    for name, weight in sorted((pair for each in weights for pair in each.items()), key=lambda pair: -pair[1]):
        best.setdefault(name, weight)
    return best
