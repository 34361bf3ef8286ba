"""Rebuilds the shipped WordNet knowledge base, whose names follow the vocabulary's."""

from pathlib import Path

from semfeat_os.knowledge.base import WORDNET_PACK
from semfeat_os.knowledge.wordnet import write_wordnet
from semfeat_os.knowledge.wordnet_files import DEFAULT_FOLDER, WordNet
from semfeat_os.vocabulary.entries import Concept

_NOUNS_FIRST = ("person", "thing", "scene", "place", "style", "action", "attribute", "phrase")


def build_wordnet_pack(
    vocabulary: list[Concept], path: Path = WORDNET_PACK, wordnet_folder: Path = DEFAULT_FOLDER
) -> None:
    """Where concepts share a synset, it takes the name of the commonest noun among them."""
    ranked = sorted(vocabulary, key=lambda concept: (_NOUNS_FIRST.index(concept.kind), -concept.zipf))
    write_wordnet(WordNet.from_folder(wordnet_folder), path, {concept.name: concept.synset for concept in ranked})
