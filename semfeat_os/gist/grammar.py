"""Whether a sentence uses a word as a noun. A tagger would cost more than all of gist, so neighbours decide."""

from collections.abc import Callable, Sequence
from functools import cache

from semfeat_os.knowledge.wordlists import read_sections, singular_forms


def is_noun(words: Sequence[str], start: int, end: int, known: Callable[[str], object]) -> bool:
    """For the phrase `words[start:end]` of a lower-case clause. `known` says whether a word can be a noun."""
    if end - start == len(words):
        return True
    before, after = words[start - 1] if start else "", words[end:]
    phrase = " ".join(words[start:end])
    return not (_is_adjective(phrase, before, after, known) or _is_verb(phrase, words[:start], after, known))


def verb_stems(word: str) -> list[str]:
    """What a word could be a regular form of: "riding" gives "rid" and "ride"."""
    for ending in ("ing", "ed"):
        if len(stem := word.removesuffix(ending)) < len(word) and len(stem) > 1:
            return [stem, f"{stem}e", *([stem[:-1]] if stem[-1] == stem[-2] else [])]
    return singular_forms(word)


def _is_adjective(phrase: str, before: str, after: Sequence[str], known: Callable[[str], object]) -> bool:
    lists = _lists()
    following = after[0] if after else ""
    if phrase not in lists["adjectives"]:
        # WordNet has a butterfly "small white".
        return lists["mostly adjectives"].issuperset(phrase.split())
    if phrase in lists["mostly adjectives"] or before in lists["forms of be"]:
        return True
    if following in ("and", "or"):
        return len(after) > 1 and after[1] in lists["mostly adjectives"]
    if not following or following in lists["small words"] or _is_verb(following, [phrase], after[1:], known):
        return False
    return bool(known(following)) or following in lists["adjectives"] or following.endswith("ed")


def _is_verb(word: str, earlier: Sequence[str], after: Sequence[str], known: Callable[[str], object]) -> bool:
    lists = _lists()
    forms = [word, *verb_stems(word)]
    if lists["verbs"].isdisjoint(forms):
        return False
    before, following = earlier[-1] if earlier else "", after[0] if after else ""
    if before in lists["before a verb"]:
        return True
    if word.endswith(("ing", "ed")) and not lists["verbs"].isdisjoint(forms[1:]):
        if word in lists["nouns in ing"]:
            return before in lists["forms of be"]
        return before not in lists["determiners"] or bool(known(following))
    if before in lists["determiners"] or before in lists["prepositions"] or before in lists["mostly adjectives"]:
        return False
    if following in lists["determiners"]:
        return True
    mostly = not lists["mostly verbs"].isdisjoint(forms)
    if before in ("", "to", "and") or before in lists["small words"]:
        return mostly and before != ""
    # "a dog splashes" and "two dogs splash" agree in number. "tennis balls" has no article, and "a tennis ball" no s.
    if _is_plural(before):
        return not _is_plural(word)
    return _is_plural(word) and (mostly or _has_singular_article(earlier))


def _is_plural(word: str) -> bool:
    return word == "people" or (bool(singular_forms(word)) and not word.endswith(("is", "us", "'s")))


def _has_singular_article(earlier: Sequence[str]) -> bool:
    small = _lists()["small words"]
    return next((word for word in reversed(earlier) if word in small), "") in ("a", "an", "one", "another")


@cache
def _lists() -> dict[str, frozenset[str]]:
    sections = read_sections("wordlists/word-classes") | read_sections("wordlists/unlinked")
    lists = {name: frozenset(words) for name, words in sections.items()}
    small = ("determiners", "prepositions", "forms of be", "before a verb", "conjunctions")
    return lists | {"small words": frozenset().union(*(lists[name] for name in small))}
