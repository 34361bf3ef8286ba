"""Paths between nodes, and the relatedness that they add up to (Hulpus and others, 2015)."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.graph import IS_A, Edge
from semfeat_os.knowledge.store import WORDNET

MAX_LENGTH = 4
_HEAVIEST = 3
_DECAY = 0.25
_WIDEST = 150
"""A climb takes no further step once it has this many nodes. Only Wikipedia's categories fan out so far."""
_NEAR = 3.0
_CATEGORY_STEP = 1.5
_MOST_ANCESTORS = 16
_REMEMBERED_NODES = 1 << 14
_REMEMBERED_PAIRS = 1 << 16


class Path(NamedTuple):
    resistance: int
    """The sum of 1 / exclusivity over its edges, so that it weighs 1 / resistance."""
    nodes: tuple[int, ...]


class Link(NamedTuple):
    relatedness: float
    shortest: tuple[tuple[int, ...], ...]


_UNRELATED = Link(0.0, ())


def relatedness(paths: Iterable[Path]) -> float:
    """The three heaviest paths, each counting a quarter as much for every edge."""
    return sum(_DECAY ** (len(nodes) - 1) / resistance for resistance, nodes in sorted(paths)[:_HEAVIEST])


class Paths:
    """A path climbs from both its ends to one node, and never through a hub. Answers are remembered."""

    def __init__(self, base: KnowledgeBase) -> None:
        self._base = base
        self._steps = lru_cache(_REMEMBERED_NODES)(self._steps_up)
        # A climb through categories is tens of times the size of one through WordNet.
        self.climb = lru_cache(_REMEMBERED_NODES if base.source == WORDNET else _REMEMBERED_NODES // 8)(self._climb)
        self.link = lru_cache(_REMEMBERED_PAIRS)(self._link)

    def neighbours(self, nodes: Iterable[int], seeds: Sequence[int]) -> Iterator[list[tuple[int, Link]]]:
        """For each node, the positions of the seeds that it has a path to, with the links."""
        # Most pairs share no node, and are ruled out here without costing a place among those remembered.
        reach = [(at, seed, self.climb(seed).keys()) for at, seed in enumerate(seeds)]
        for node in nodes:
            own = self.climb(node).keys()
            yield [
                (at, link)
                for at, seed, theirs in reach
                if not own.isdisjoint(theirs) and (link := self.link(seed, node)).shortest
            ]

    def near_ancestors(self, node: int) -> dict[int, int]:
        """Each with the node below it: three kinds up or two categories, not counting technical kinds."""
        found: dict[int, int] = {}
        spent = {node: 0.0}
        waiting = [node]
        for lower in waiting:
            for upper, edge, _ in self._steps(lower):
                step = _CATEGORY_STEP if edge == Edge.CATEGORY else float(not self._base.is_technical(upper))
                if edge in IS_A and spent[lower] + step < spent.get(upper, _NEAR + 0.1) and spent[lower] < _NEAR:
                    found[upper], spent[upper] = lower, spent[lower] + step
                    waiting.append(upper)
        return dict(islice(found.items(), _MOST_ANCESTORS))

    def _steps_up(self, node: int) -> list[tuple[int, Edge, int]]:
        """(upper node, edge, 1 / exclusivity): the more edges of a type share an end, the less each one says."""
        base = self._base
        return [
            (upper, edge, base.up.count(node, edge) + base.down.count(upper, edge) - 1)
            for upper, edge in base.up.of(node)
            if not base.is_hub(upper)
        ]

    def _climb(self, node: int) -> dict[int, list[Path]]:
        """The heaviest of the shortest paths up to each node in reach."""
        found = level = {node: [Path(0, (node,))]}
        for _ in range(MAX_LENGTH):
            above: dict[int, list[Path]] = {}
            for lower, paths in level.items():
                for upper, _, resistance in self._steps(lower):
                    if upper not in found:
                        longer = (Path(path.resistance + resistance, (*path.nodes, upper)) for path in paths)
                        above[upper] = sorted([*above.get(upper, ()), *longer])[:_HEAVIEST]
            found, level = found | above, above
            if len(found) >= _WIDEST:
                break
        return found

    def _link(self, start: int, end: int) -> Link:
        one, other = self.climb(start), self.climb(end)
        paths = [
            Path(left.resistance + right.resistance, nodes)
            for apex in one.keys() & other.keys()
            for left, right in product(one[apex], other[apex])
            if 1 < len(nodes := left.nodes + right.nodes[-2::-1]) <= MAX_LENGTH + 1 and len(set(nodes)) == len(nodes)
        ]
        if not paths:
            return _UNRELATED
        least = min(len(path.nodes) for path in paths)
        return Link(relatedness(paths), tuple(sorted({nodes for _, nodes in paths if len(nodes) == least})))
