"""The knowledge base that gist reads: one class for WordNet and for Wikipedia."""

from bisect import bisect_left, bisect_right
from collections.abc import Container
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from semfeat_os.knowledge.arrayfile import ArrayFile, Strings
from semfeat_os.knowledge.graph import IS_A, LEMMA_SEPARATOR, Edge, Edges, Flag, key_hash, lookup_key
from semfeat_os.knowledge.wordlists import singular_forms
from semfeat_os.settings import PACKAGE_DATA

WORDNET_PACK = PACKAGE_DATA / "wordnet.kb"
_REMEMBERED_PHRASES = 1 << 16


class KnowledgeBase:
    """Nodes are the integers below `len(self)`. They hold for one `identity`; ids hold across rebuilds."""

    def __init__(self, file: ArrayFile) -> None:
        self._file = file
        self.path = file.path
        self.source = file.source
        """Either "wordnet" or "wikipedia"."""
        self.identity = file.identity
        """A hash of the whole content."""
        self._flags = file["flags"].data
        self._exact_senses = lru_cache(_REMEMBERED_PHRASES)(self._look_up)

    @classmethod
    def open(cls, path: Path = WORDNET_PACK) -> "KnowledgeBase":
        return cls(ArrayFile(path))

    def __len__(self) -> int:
        return len(self._flags)

    def id(self, node: int) -> str:
        """Such as "n02084071", "Dog" or "Category:Dogs"."""
        return self._ids[node]

    def name(self, node: int) -> str:
        """Unique, lower case and without dots: "viola", "viola (herb)". An unsafe node's says nothing."""
        return self._names[node]

    def lemmas(self, node: int) -> list[str]:
        """The phrases for the node, without any that the safety rules block."""
        text = self._lemmas[node]
        return text.split(LEMMA_SEPARATOR) if text else []

    def text(self, node: int) -> str:
        """The gloss or abstract, which may be empty, and is for an unsafe node."""
        return self._texts[node]

    def is_safe(self, node: int) -> bool:
        """An unsafe node may lie on a path, but is never indexed or shown."""
        return bool(self._flags[node] & Flag.SAFE.value)

    def is_hub(self, node: int) -> bool:
        """So general ("entity") that a path through it means nothing."""
        return bool(self._flags[node] & Flag.HUB.value)

    def is_technical(self, node: int) -> bool:
        """A sound step on a path, but no keyword: "placental", "Birds by country"."""
        return bool(self._flags[node] & Flag.TECHNICAL.value)

    def is_primate(self, node: int) -> bool:
        """An ape or monkey, or named with such a word: never shown on a photo of a person."""
        return bool(self._flags[node] & Flag.PRIMATE.value)

    def node(self, id_: str) -> int | None:
        return _find(id_, self._ids, self._ids_order)

    def named(self, name: str) -> int | None:
        return _find(name, self._names, self._names_order)

    def senses(self, phrase: str) -> list[int]:
        """The nodes that a phrase or its singular may mean, the likeliest in a photo's text first."""
        key = lookup_key(phrase)
        as_plural = next(filter(None, map(self._exact_senses, singular_forms(key))), [])
        found = sorted(self._exact_senses(key) + as_plural, key=lambda sense: sense[0])
        return list(dict.fromkeys(node for _, node in found))

    @cached_property
    def up(self) -> Edges:
        """From each node to what it is a kind, instance, part or member of, and to its topics and categories."""
        return self._edges("up")

    @cached_property
    def down(self) -> Edges:
        """The same edges, from the other end."""
        return self._edges("down")

    def ancestors(self, node: int, depth: int, edges: Container[Edge] = IS_A) -> dict[int, int]:
        """The nodes up to `depth` steps above, nearest first, with their distances. Stops short of hubs."""
        distances = {node: 0}
        level = [node]
        for distance in range(1, depth + 1):
            above = (upper for lower in level for upper, edge in self.up.of(lower) if edge in edges)
            level = [upper for upper in dict.fromkeys(above) if upper not in distances and not self.is_hub(upper)]
            distances |= dict.fromkeys(level, distance)
        del distances[node]
        return distances

    def in_degree(self, node: int) -> int:
        """How many edges lead up to the node."""
        return self.down.count(node)

    def clustering(self, node: int) -> float:
        """The share of pairs of the node's neighbours that are neighbours themselves."""
        return self._clustering.item(node)

    def _look_up(self, key: str) -> list[tuple[int, int]]:
        """(tier, node) for each lemma with this key. Hashes collide, so the node's own lemmas confirm a match."""
        hashes, tiers, nodes = self._sense_table
        wanted = key_hash(key)
        places = range(bisect_left(hashes, wanted), bisect_right(hashes, wanted))
        return [(tiers[at], nodes[at]) for at in places if key in map(lookup_key, self.lemmas(nodes[at]))]

    def _edges(self, direction: str) -> Edges:
        return Edges(self._file[f"{direction} offsets"], self._file[direction], self._file[f"{direction} types"])

    def _strings(self, name: str) -> Strings:
        return Strings(self._file[name], self._file[f"{name} offsets"])

    # Each array is loaded on first use, since the shipped file's are compressed.
    _ids = cached_property(lambda self: self._strings("ids"))
    _names = cached_property(lambda self: self._strings("names"))
    _lemmas = cached_property(lambda self: self._strings("lemmas"))
    _texts = cached_property(lambda self: self._strings("texts"))
    _ids_order = cached_property(lambda self: self._file["ids order"])
    _names_order = cached_property(lambda self: self._file["names order"])
    _clustering = cached_property(lambda self: self._file["clustering"])
    _sense_table = cached_property(lambda self: [self._file[f"sense {x}"].data for x in ("hashes", "tiers", "nodes")])


def _find(text: str, strings: Strings, order: np.ndarray) -> int | None:
    at = bisect_left(order.data, text, key=strings.__getitem__)
    return order.item(at) if at < len(order) and strings[order.item(at)] == text else None
