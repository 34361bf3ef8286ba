"""The text side of linear fusion: BM25 on the record's own words."""

from collections.abc import Sequence

from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.records import Json
from semfeat_os.search.probes import ANSWER

BM25_WEIGHT = 0.18
EXACT = 100.0
"""More than any picture scores, so that an exact name or code comes first."""
WORD = "word:"
"""The start of each text clause's name."""

_MAX_WORDS = 32


def fusion_weights(image_weight: float) -> tuple[float, float]:
    """The factors of the picture's score and of the text's. Both are 1 at the default weight."""
    return 2 * image_weight, 2 * (1 - image_weight)


def text_clauses(text: str, fields: Sequence[str], weight: float, may_be_name: bool) -> list[Json]:
    """Named `should` clauses. The text only ever goes into `multi_match`, which has no syntax."""
    tokens = [token.strip(".,;:!?\"'()[]") for token in text.split()]
    words = list(dict.fromkeys(token for token in tokens if plain(token) and plain(token) not in FUNCTION_WORDS))
    words = words[:_MAX_WORDS]
    if not (words and fields and weight):
        return []

    def phrase(query: str, **extra: object) -> Json:
        return {"multi_match": {"query": query, "fields": list(fields), "type": "phrase", "lenient": True, **extra}}

    def bonus(name: str, condition: Json, score: float) -> Json:
        return {"constant_score": {"filter": condition, "boost": score * weight, "_name": f"{WORD}{name}"}}

    clauses = [phrase(word, boost=BM25_WEIGHT * weight, _name=f"{WORD}{word}") for word in words]
    # A record that has every word is an answer, whatever its picture shows and even if it has no concepts yet.
    clauses.append(bonus("(all words)", {"bool": {"filter": [phrase(word) for word in words]}}, ANSWER))
    if may_be_name:
        clauses.append(bonus("(exact phrase)", phrase(text.strip()), EXACT))
    if len(words) > 1:
        clauses += [bonus(f"(exact code {word})", phrase(word), EXACT) for word in words if _is_code(word)]
    return clauses


def _is_code(word: str) -> bool:
    """A year, "3rd" or "4x4" is an ordinary word."""
    return (len(word) >= 5 and sum(map(str.isdigit, word)) >= 2 and not word.removesuffix("s").isdigit()) or (
        len(word) >= 6 and word.isdigit()
    )
