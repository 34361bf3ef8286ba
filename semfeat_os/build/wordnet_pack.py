"""Builds the shipped WordNet knowledge base, whose names follow the vocabulary's."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

import numpy as np

from semfeat_os.build.wordnet import DEFAULT_FOLDER, Synset, WordNet, primate_synsets, unsafe_synsets
from semfeat_os.concepts.lexicon import Concept
from semfeat_os.knowledge.base import WORDNET_PACK
from semfeat_os.knowledge.graph import Edge, Lemma, Node, feature_name, node_flags
from semfeat_os.knowledge.safety import is_clean_name, is_primate_name
from semfeat_os.knowledge.wordlists import read_sections
from semfeat_os.knowledge.writer import write_knowledge_base

_NOUNS_FIRST = ("person", "thing", "scene", "place", "style", "action", "attribute", "phrase")

_POINTERS = {
    "@": Edge.HYPERNYM,
    "@i": Edge.INSTANCE,
    "#p": Edge.PART,
    "#m": Edge.MEMBER,
    "#s": Edge.SUBSTANCE,
    ";c": Edge.TOPIC,
}
_EXAMPLES = re.compile(r'[;:]? *".*')


def build_wordnet_pack(
    vocabulary: list[Concept], path: Path = WORDNET_PACK, wordnet_folder: Path = DEFAULT_FOLDER
) -> None:
    """Where concepts share a synset, it takes the name of the commonest noun among them."""
    ranked = sorted(vocabulary, key=lambda concept: (_NOUNS_FIRST.index(concept.kind), -concept.zipf))
    write_wordnet(WordNet.from_folder(wordnet_folder), path, {concept.name: concept.synset for concept in ranked})


def write_wordnet(wordnet: WordNet, path: Path, photo_senses: Mapping[str, str | None]) -> None:
    """`photo_senses` gives the synset, or none, that each of the vocabulary's names means.

    That synset becomes the name's first sense and bears it, or the first of several. No other synset bears it.
    """
    numbers = {id_: number for number, id_ in enumerate(wordnet.synsets)}
    edges = [
        (numbers[synset.id], numbers[upper], edge)
        for synset in wordnet.synsets.values()
        for symbol, edge in _POINTERS.items()
        for upper in synset.pointers.get(symbol, ())
    ]
    lower, upper, types = np.array(edges, np.int32).T
    write_knowledge_base(path, "wordnet", _nodes(wordnet, photo_senses), (lower, upper, types), compress=True)


def hub_synsets(wordnet: WordNet) -> set[str]:
    listed = map(wordnet.find, read_sections("wordlists/hubs")["hubs"])
    return {above for synset in listed for above in wordnet.ancestors(synset)}


def technical_synsets(wordnet: WordNet) -> set[str]:
    return set(map(wordnet.find, read_sections("wordlists/hubs")["technical"])) | wordnet.kinds_of(["taxonomic group"])


def _nodes(wordnet: WordNet, photo_senses: Mapping[str, str | None]) -> Iterator[Node]:
    hubs, technical = hub_synsets(wordnet), technical_synsets(wordnet)
    unsafe, primates = unsafe_synsets(wordnet), primate_synsets(wordnet)
    concept_names: dict[str | None, list[str]] = {}
    for concept_name, sense in photo_senses.items():
        concept_names.setdefault(sense, []).append(concept_name)

    taken = set(photo_senses)
    for id_, synset in wordnet.synsets.items():
        own = concept_names.get(id_, [])
        words = [word for word in map(str.lower, synset.lemmas) if is_clean_name(word) and word not in own]
        # A sense with one blocked name is not let in under another ("bush"), unless the vocabulary has vetted it.
        safe = id_ not in unsafe and (bool(own) or len(words) == len(synset.lemmas))
        name = id_
        if safe:
            name = own[0] if own else next(name for name in _names(wordnet, synset, words) if name not in taken)
        taken.add(name)
        primate = id_ in primates or is_primate_name(name)
        lemmas = [Lemma(word) for word in own] + [
            Lemma(word, tier=1, rank=_ranked_senses(wordnet, word).index(id_))
            for word in words
            if primate or not is_primate_name(word)
        ]
        flags = node_flags(safe=safe, hub=id_ in hubs, technical=id_ in technical, primate=primate)
        yield Node(id_, name, lemmas, _EXAMPLES.sub("", synset.gloss) if safe else "", flags)


def _ranked_senses(wordnet: WordNet, word: str) -> list[str]:
    """WordNet's order of untagged senses is arbitrary, and puts Stephen Crane before the bird."""
    return sorted(
        wordnet.senses[word],
        key=lambda id_: "@i" in wordnet.synsets[id_].pointers and not wordnet.sense_counts[word, id_],
    )


def _names(wordnet: WordNet, synset: Synset, words: list[str]) -> Iterator[str]:
    """Names for a synset, the plainest first, without end."""
    yield from (feature_name(word) for word in words if _ranked_senses(wordnet, word)[0] == synset.id)
    above = (lemma for parent in synset.parents for lemma in wordnet.synsets[parent].lemmas)
    for qualifier in (*above, *words[1:], synset.domain):
        name = feature_name(f"{words[0]} ({qualifier})")
        if qualifier.lower() != words[0] and is_clean_name(name) and not is_primate_name(qualifier):
            yield name
    yield from (feature_name(f"{words[0]} ({number})") for number in count(2))
