"""Lists the WordNet nouns that are adjectives or verbs too: `python -m semfeat_os.build.word_classes`."""

import textwrap
from collections import Counter
from pathlib import Path

from semfeat_os.build.wordnet import DEFAULT_FOLDER
from semfeat_os.gist.grammar import verb_stems
from semfeat_os.knowledge.graph import lookup_key
from semfeat_os.settings import PACKAGE_DATA

_CLASSES = {"1": "noun", "2": "verb", "3": "adj", "5": "adj"}
_HEAD = """# WordNet's nouns that are adjectives or verbs too. "Mostly" goes by its counts of tagged uses.
# Made by `python -m semfeat_os.build.word_classes`.
"""


def word_classes(folder: Path = DEFAULT_FOLDER) -> dict[str, set[str]]:
    nouns, verbs, adjectives = (_words(folder / f"index.{name}") for name in ("noun", "verb", "adj"))
    uses: Counter[tuple[str, str | None]] = Counter()
    for key, _, count in map(str.split, (folder / "cntlist.rev").read_text().splitlines()):
        word, _, sense = key.partition("%")
        uses[lookup_key(word), _CLASSES.get(sense[0])] += int(count)
    stems = {stem for noun in nouns if " " not in noun for stem in (noun, *verb_stems(noun))} & verbs
    irregular = {lookup_key(line.split()[0]) for line in (folder / "verb.exc").read_text().splitlines()} & nouns
    adjectives &= nouns
    return {
        "adjectives": adjectives,
        "mostly adjectives": {word for word in adjectives if uses[word, "adj"] > uses[word, "noun"]},
        "verbs": stems | irregular,
        "mostly verbs": {word for word in stems if uses[word, "verb"] > uses[word, "noun"]},
    }


def _words(index: Path) -> set[str]:
    lines = (line for line in index.read_text().splitlines() if not line.startswith(" "))
    return {lookup_key(line.split()[0]) for line in lines}


def _section(name: str, words: set[str]) -> str:
    lines = textwrap.wrap(", ".join(word.replace(" ", "_") for word in sorted(words)), 120)
    return f"\n[{name}]\n" + "".join(f"{line.rstrip(',').replace('_', ' ')}\n" for line in lines)


if __name__ == "__main__":
    text = _HEAD + "".join(_section(name, words) for name, words in word_classes().items())
    (PACKAGE_DATA / "wordlists" / "word-classes.txt").write_text(text, "utf-8")
