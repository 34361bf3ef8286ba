"""Composes everyday phrases ("black dog", "child in a pool") from small tables."""

from collections.abc import Iterator, Mapping
from itertools import product

from semfeat_os.knowledge.plurals import singular_forms
from semfeat_os.knowledge.wordlists import read_sections

_LONGEST_PART = 3
_MISLEADING_PARTS = {"black and white", "orange", "looking", "rail"}
"""Concepts whose words mean something else inside a phrase: an orange shirt is no fruit."""


def compose_phrases() -> Iterator[str]:
    tables = read_sections("wordlists/phrases")
    for heading in tables:
        if " x " in heading:
            yield from map(" ".join, product(*(tables.get(side, [side]) for side in heading.split(" x "))))
    yield from tables["single phrases"]


def named_parts(phrase: str, names: Mapping[str, str]) -> list[str]:
    """The concepts that a phrase names, longest match first from the left, without the phrase itself.

    `names` maps each name and synonym to its concept.
    """
    words = phrase.split()
    parts = []
    start = 0
    while start < len(words):
        spans = (words[start : start + size] for size in range(min(_LONGEST_PART, len(words) - 1), 0, -1))
        forms = (form for span in map(" ".join, spans) for form in (span, *singular_forms(span)))
        part = next((form for form in forms if form in names), "")
        start += max(1, len(part.split()))
        if part and part not in _MISLEADING_PARTS:
            parts.append(names[part])
    return parts
