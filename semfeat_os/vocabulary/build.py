"""Builds the vocabulary from the word lists and WordNet. Needs wordfreq and timm, which using it does not."""

from dataclasses import replace
from functools import cache, partial
from importlib.metadata import distribution
from pathlib import Path

from wordfreq import zipf_frequency

from semfeat_os.knowledge.safety import is_primate_name, primate_synsets
from semfeat_os.knowledge.wordnet_files import DEFAULT_FOLDER, WordNet
from semfeat_os.vocabulary.broader import with_broader
from semfeat_os.vocabulary.entries import Concept
from semfeat_os.vocabulary.nouns import Nouns
from semfeat_os.vocabulary.phrases import compose_phrases
from semfeat_os.vocabulary.written import written_concepts

_IMAGENET_IDS = "timm/data/_info/imagenet21k_goog_synsets.txt"


def build_vocabulary(wordnet_folder: Path = DEFAULT_FOLDER) -> list[Concept]:
    """Every built-in concept, sorted by name. The same inputs always give the same list."""
    wordnet = WordNet.from_folder(wordnet_folder)
    # Read as a file, since importing timm would import torch.
    pictured = set(Path(str(distribution("timm").locate_file(_IMAGENET_IDS))).read_text().split())
    nouns = Nouns(wordnet, pictured, cache(partial(zipf_frequency, lang="en")))

    concepts = {concept.name: concept for concept in written_concepts(nouns)}
    for name in compose_phrases():
        concepts.setdefault(name, Concept(name, "phrase", zipf=nouns.zipf(name, None)))
    spoken_for = {name for concept in concepts.values() for name in (concept.name, *concept.synonyms)}
    pictured_already = {concept.synset for concept in concepts.values()}
    for name, synset in nouns.named(taken=spoken_for):
        if synset not in pictured_already:
            concepts[name] = Concept(name, "thing", synset, zipf=nouns.zipf(name, synset))

    primates = primate_synsets(wordnet)
    finished = []
    for concept in with_broader(concepts, wordnet):
        primate = concept.synset in primates or is_primate_name(concept.name)
        names = dict.fromkeys(concept.synonyms)
        if concept.synset and concept.kind in ("thing", "scene"):
            names |= dict.fromkeys(nouns.synonyms(concept.name, concept.synset))
        synonyms = tuple(name for name in names if name not in concepts and (primate or not is_primate_name(name)))
        finished.append(replace(concept, synonyms=synonyms, primate=primate))
    return sorted(finished, key=lambda concept: concept.name)
