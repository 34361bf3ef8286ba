"""Chooses the WordNet nouns that can be seen in photos, and the name of each."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import log10

from semfeat_os.build.wordnet import WordNet, unsafe_synsets
from semfeat_os.build.wordnet_pack import hub_synsets, technical_synsets
from semfeat_os.knowledge.safety import is_clean_name
from semfeat_os.knowledge.wordlists import read_sections, singular_forms

_NAME = re.compile(r"[a-z][a-z' -]+[a-z]")
_VISIBLE_DOMAINS = {"artifact", "animal", "plant", "food", "object"}
_EXTRA_WORD_PENALTY = 1.0
"""wordfreq scores a phrase as if its words always came together, which overrates "sea dog" by far."""
_RARE_ZIPF = 3.3
"""Below this, a word is too rare to have a better-known meaning that WordNet lacks or lists first."""
_MIN_ZIPF_PICTURED = 1.05
_MIN_ZIPF_OTHER = 1.9
"""The rarest word that a name may hold, for synsets with ImageNet photos and for those without."""


@dataclass
class Nouns:
    """`pictured` holds the ImageNet-21k synsets, and `word_zipf` gives a word's Zipf frequency in English."""

    wordnet: WordNet
    pictured: set[str]
    word_zipf: Callable[[str], float]

    def named(self, taken: set[str]) -> Iterator[tuple[str, str]]:
        """A (name, synset) for each visible synset that has a good name outside `taken`."""
        refused = taken | self._refused
        for synset in sorted(self._visible):
            names = [name for name in self._common_names(synset) if name not in refused and self._fits(name, synset)]
            if names:
                # WordNet lists the usual name first, but sometimes a far rarer one ("domestic ass").
                yield max(names, key=lambda name: self.zipf(name, synset) + 1.5 * (name == names[0])), synset

    def photo_sense(self, word: str) -> str | None:
        """The first visible sense, or among senses never seen in the tagged corpus, the first with ImageNet photos."""
        senses = [sense for sense in self.wordnet.senses.get(word, ()) if sense in self._visible]
        return max(senses, key=lambda s: (self.wordnet.sense_counts[word, s], s in self.pictured), default=None)

    def synonyms(self, of: str, synset: str) -> list[str]:
        """The other names that mean this synset more than anything else, without slang such as "coffin nail"."""
        names = self._common_names(synset)
        return [
            name
            for name in names
            if self.wordnet.senses[name][0] == synset
            and self._share(name, synset) > 0.6
            and name not in self._refused
            and not self._is_fanciful(name, synset)
            and self._rarest_word(name) >= _MIN_ZIPF_OTHER
            and (" " not in name or self.wordnet.word_counts[name] or set(name.split()) & set(of.split()))
        ]

    def zipf(self, name: str, synset: str | None) -> float:
        """The name's frequency, lowered by the share of its uses that mean something else."""
        zipf = self.word_zipf(name) - _EXTRA_WORD_PENALTY * min(2, len(re.findall("[ -]", name)))
        if synset and synset in self.wordnet.senses.get(name, ()):
            zipf += log10(self._share(name, synset))
        return round(max(zipf, 1.0), 1)

    def _share(self, word: str, synset: str) -> float:
        meanings = len(self.wordnet.senses[word]) + (word in self.wordnet.other_words)
        return (self.wordnet.sense_counts[word, synset] + 1) / (self.wordnet.word_counts[word] + meanings)

    def _fits(self, name: str, synset: str) -> bool:
        pictured = synset in self.pictured
        if self._rarest_word(name) < (_MIN_ZIPF_PICTURED if pictured else _MIN_ZIPF_OTHER):
            return False
        if self.photo_sense(name) != synset or self._is_fanciful(name, synset):
            return False
        first = self.wordnet.senses[name][0] == synset
        if " " in name or self.word_zipf(name) < _RARE_ZIPF:
            return first or pictured
        return self._share(name, synset) >= (0.2 if first or pictured else 0.4)

    def _is_fanciful(self, name: str, synset: str) -> bool:
        """A model takes the mushroom "man-on-a-horse" at its word, and "red oak" too: only the second is right."""
        words = re.split("[ -]+", name.replace("'s", ""))
        domain = self.wordnet.synsets[synset].domain
        if len(words) == 1 or domain not in ("plant", "animal"):
            return False
        if any(word in self._lists["human words"] for word in words):
            return True
        heads = (words[-1], *singular_forms(words[-1]))
        domains = {self.wordnet.synsets[sense].domain for head in heads for sense in self.wordnet.senses.get(head, ())}
        return self.word_zipf(words[-1]) >= _RARE_ZIPF and domains.isdisjoint((domain, "food"))

    def _rarest_word(self, name: str) -> float:
        return min(map(self.word_zipf, re.split("[ -]+", name)))

    def _common_names(self, synset: str) -> list[str]:
        lemmas = self.wordnet.synsets[synset].lemmas
        names = (lemma.lower() for lemma in lemmas if not self._is_latin(lemma) and not lemma.isupper())
        return [name for name in names if _NAME.fullmatch(name) and is_clean_name(name)]

    def _is_latin(self, lemma: str) -> bool:
        genus, _, species = lemma.partition(" ")
        return genus in self._taxa and (species not in self._plain_words or species == genus.lower())

    @cached_property
    def _taxa(self) -> set[str]:
        groups = (self.wordnet.synsets[id_] for id_ in self.wordnet.kinds_of(["taxonomic group"]))
        return {lemma.split()[-1] for group in groups for lemma in group.lemmas if not lemma.islower()}

    @cached_property
    def unsafe(self) -> set[str]:
        return unsafe_synsets(self.wordnet)

    @cached_property
    def _plain_words(self) -> set[str]:
        return {lemma for synset in self.wordnet.synsets.values() for lemma in synset.lemmas if lemma.islower()}

    @cached_property
    def _refused(self) -> set[str]:
        return set(self._lists["names"])

    @cached_property
    def _lists(self) -> dict[str, list[str]]:
        return read_sections("wordlists/selection")

    @cached_property
    def _visible(self) -> set[str]:
        synsets = self.wordnet.synsets
        concrete = {id_ for id_, synset in synsets.items() if synset.domain in _VISIBLE_DOMAINS}
        instances = {id_ for id_, synset in synsets.items() if "@i" in synset.pointers}
        wanted = concrete | self.wordnet.kinds_of(self._lists["visible kinds"])
        too_general = hub_synsets(self.wordnet) | technical_synsets(self.wordnet)
        return wanted - too_general - instances - self.wordnet.kinds_of(self._lists["invisible kinds"]) - self.unsafe
