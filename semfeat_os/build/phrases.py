"""Chooses the vocabulary's phrases from captions: `python -m semfeat_os.build.phrases SENTENCES.txt`.

The vocabulary is the tagger. A phrase is made only of labels, looks, actions and small words, so its parts are known.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import orjson

from semfeat_os.build.vocabulary import read_nouns, word_concepts
from semfeat_os.concepts.keywords import MENTIONS, keywords_of
from semfeat_os.concepts.lexicon import Concept, Lexicon, plain
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.knowledge.safety import is_clean_name
from semfeat_os.knowledge.wordlists import Entry, read_sections, singular_forms
from semfeat_os.settings import PACKAGE_DATA

_LONGEST_NAME = 3
_LONGEST_PHRASE = 5
_FEWEST_CAPTIONS = 2
"""Fewer would give more phrases, and more slips of the tagger among them."""
_MOST_PER_SUBJECT = 40
_MOST_PER_PART = 80
"""Caps that keep the captions' favourite subjects from crowding out the rest."""

# One letter a word: Noun, Look, Count, Determiner, Preposition, Of, Transitive or Intransitive verb, and Be.
# A noun counts only where its noun phrase ends, which keeps "cat on a computer" out of "cat on a computer desk".
_END = "(?=[DPOTIB.]|$)"
_SUBJECT = "^[DCL]*(N)B?"
_OBJECT = f"(D?)[CL]*(N){_END}"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        f"([CL])(N){_END}",
        f"(N)(O)(N){_END}",
        f"{_SUBJECT}(I)(?![DCLN])",
        f"{_SUBJECT}I?(P){_OBJECT}",
        f"{_SUBJECT}(T){_OBJECT}",
    )
]

_HEAD = """\
# Frequent phrases of the COCO captions (Chen and others, CC BY 4.0), each with the concepts that it names.
# Written by `python -m semfeat_os.build.phrases`: change phrase-words.txt rather than this file.

[phrase]
"""


@dataclass(frozen=True, slots=True)
class TaggedWord:
    text: str
    tag: str
    concept: Concept | None = None


class CaptionTagger:
    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.lexicon = Lexicon.from_concepts(concepts)
        self.lists = read_sections("wordlists/phrase-words")
        labels = read_sections("wordlists/labels")
        self._same = {entry.name: entry.broader[0] for entry in map(Entry.parse, labels["same"])}
        nouns = (name for section in ("things", "background", "settings", "people") for name in labels[section])
        self._nouns = {*nouns, *self.lists["broad nouns"]}
        self._listed = {
            entry.name: TaggedWord(entry.name, heading[-1], self._concept(entry.broader[0]) if entry.broader else None)
            for heading, texts in self.lists.items()
            if heading[-2] == " "
            for entry in map(Entry.parse, texts)
        }

    def tag(self, caption: str) -> list[TaggedWord]:
        """The longest known name first, from the left. Any other word has the tag "?"."""
        words = plain(re.sub("[,;]", " and ", caption)).split()
        tagged = []
        while words:
            spans = (" ".join(words[:size]) for size in range(_LONGEST_NAME, 0, -1))
            tagged.append(next(filter(None, map(self._known, spans)), TaggedWord(words[0], "?")))
            words = words[len(tagged[-1].text.split()) :]
        return tagged

    def _known(self, text: str) -> TaggedWord | None:
        if text in self._listed:
            return self._listed[text]
        concept = self._concept(text)
        if concept is None or (concept.kind == "action" and " " in text):
            return None
        is_noun = concept.name in self._nouns and concept.kind not in ("action", "attribute")
        return TaggedWord(text, "N", concept) if is_noun else TaggedWord(text, "?")

    def _concept(self, text: str) -> Concept | None:
        found = self.lexicon.find(text)
        if found is None:
            return None
        name = self.lexicon.names[found]
        return self.lexicon[self.lexicon.positions[self._same.get(name, name)]]


def choose_phrases(captions: Iterable[str], concepts: Iterable[Concept]) -> dict[str, tuple[str, ...]]:
    """Each phrase with the names of its parts. Phrases with the same parts count as one, in its commonest wording."""
    tagger = CaptionTagger(concepts)
    wordings: defaultdict[frozenset[str], Counter[tuple[TaggedWord, ...]]] = defaultdict(Counter)
    for caption in captions:
        for words in _candidates(tagger.tag(caption)):
            if _is_usable(words, tagger):
                wordings[_meaning(words)][words] += 1

    chosen = {}
    subjects: Counter[str] = Counter()
    parts: Counter[str] = Counter()
    for counts in sorted(wordings.values(), key=lambda counts: -counts.total()):
        [(words, _)] = counts.most_common(1)
        names = tuple(word.concept.name for word in words if word.concept)
        subject = next(word.concept.name for word in words if word.concept and word.tag == "N")
        crowded = subjects[subject] >= _MOST_PER_SUBJECT or max(parts[name] for name in names) >= _MOST_PER_PART
        if counts.total() >= _FEWEST_CAPTIONS and not crowded:
            chosen[_text(words)] = names
            subjects[subject] += 1
            parts.update(names)
    return dict(sorted(chosen.items()))


def _candidates(words: list[TaggedWord]) -> Iterator[tuple[TaggedWord, ...]]:
    tags = "".join(word.tag for word in words)
    for pattern in _PATTERNS:
        for match in pattern.finditer(tags):
            groups = range(1, pattern.groups + 1)
            yield tuple(words[match.start(group)] for group in groups if match[group])


def _meaning(words: tuple[TaggedWord, ...]) -> frozenset[str]:
    """Without the words that a model can hardly tell apart: "dog on a bed" is "dogs in the bed"."""
    return frozenset(word.concept.name if word.concept else word.text for word in words if word.tag not in "DPO")


def _is_usable(words: tuple[TaggedWord, ...], tagger: CaptionTagger) -> bool:
    text = _text(words)
    nouns = [word.concept for word in words if word.concept and word.tag == "N"]
    return (
        len(text.split()) <= _LONGEST_PHRASE
        and tagger.lexicon.find(text) is None
        and _is_sensible(words, nouns, tagger.lists)
        and _is_safe(words, nouns, tagger.lists)
    )


def _is_sensible(words: tuple[TaggedWord, ...], nouns: list[Concept], lists: dict[str, list[str]]) -> bool:
    """Not "pizza sitting", "skier skiing", "street of cars", "room with walls", "man in hat" or "cat with a cat"."""
    subject, last = nouns[0], nouns[-1]
    for word in words:
        if (
            word.tag in "IT"
            and not _kinds(subject) & {"person", "animal"}
            and word.text not in lists["verbs of things"]
        ):
            return False
        if word.tag == "I" and word.text[:3] == subject.name[:3]:
            return False
        if word.tag == "O" and subject.name not in lists["holders"]:
            return False
    if len(nouns) == 1:
        return True
    lacks_article = words[-2].tag in "PTO" and not singular_forms(words[-1].text)
    return not (
        last.name in lists["too plain"]
        or (lacks_article and _kinds(last).isdisjoint(lists["mass nouns"]))
        or subject.name in _kinds(last)
        or last.name in _kinds(subject)
    )


def _is_safe(words: tuple[TaggedWord, ...], nouns: list[Concept], lists: dict[str, list[str]]) -> bool:
    """Words are indexed one by one, and parts become labels: a person gets neither a look nor an animal."""
    kinds = set().union(*map(_kinds, nouns))
    if "person" in kinds and (
        any(word.tag == "L" for word in words) or not kinds.isdisjoint(lists["never with people"])
    ):
        return False
    dressed_animal = {"animal", "clothing"} <= kinds
    return is_clean_name(_text(words)) and not dressed_animal and not any(noun.primate for noun in nouns)


def _kinds(concept: Concept) -> set[str]:
    return {concept.name, *concept.broader}


def _text(words: tuple[TaggedWord, ...]) -> str:
    """The article is fitted to its noun, since the looks between them are gone."""
    return re.sub(
        r"\ban? (\w)", lambda m: f"{'an' if m[1] in 'aeiou' else 'a'} {m[1]}", " ".join(map(_spelling, words))
    )


def _spelling(word: TaggedWord) -> str:
    """The concept's own, for "skate board" and "t shirt"."""
    name = word.concept.name if word.concept else word.text
    return name if plain(name).replace(" ", "") == word.text.replace(" ", "") else word.text


def write_phrases(sentences: Path, path: Path = PACKAGE_DATA / "wordlists/phrases.txt") -> None:
    """`sentences` holds one caption a line."""
    phrases = choose_phrases(sentences.read_text(encoding="utf-8").splitlines(), word_concepts(read_nouns()))
    lines = (" > ".join((phrase, *parts)) for phrase, parts in phrases.items())
    path.write_text(_HEAD + "".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_mentions(sentences: Path, path: Path = MENTIONS) -> None:
    """How often the captions name each keyword of the shipped bank, under any of its names."""
    lexicon = shipped_bank("best").lexicon
    keywords, counts = keywords_of(lexicon), Counter[int]()
    for words in map(str.split, map(plain, sentences.read_text(encoding="utf-8").splitlines())):
        spans = (" ".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words) - size + 1))
        counts.update({keywords.of(at) for at in map(lexicon.find, spans) if at is not None})
    named = {lexicon.names[at]: count for at, count in counts.items() if at in keywords.sections}
    path.write_bytes(orjson.dumps(named, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    write_phrases(Path(sys.argv[1]))
    write_mentions(Path(sys.argv[1]))
