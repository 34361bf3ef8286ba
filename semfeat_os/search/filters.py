"""Filters and exclusions, from the words that users write them in."""

import re
from collections import defaultdict
from collections.abc import Sequence

from semfeat_os.concepts.lexicon import Lexicon
from semfeat_os.errors import NotFoundError, UsageError
from semfeat_os.knowledge.wordlists import singular_forms
from semfeat_os.records import Json
from semfeat_os.store.index import StoredIndex, stored_topics
from semfeat_os.store.keywords import has_keyword

OUR_FIELDS = {"labels": "labels", "gist": "gist_labels", "topics": "topics"}
_FILTER = re.compile(r"\s*([^=!<>]+?)\s*(!=|<=|>=|=|<|>)(.*)", re.DOTALL)
_RANGES = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}


def filter_clauses(
    stored: StoredIndex, filters: Sequence[str], exclude: Sequence[str]
) -> tuple[list[Json], list[Json]]:
    """The `filter` and `must_not` clauses of a `bool`."""
    required: list[Json] = []
    refused = [_shows(stored, name) for name in exclude]
    alternatives: defaultdict[str, list[Json]] = defaultdict(list)
    for text in filters:
        if not (parsed := _FILTER.fullmatch(text)):
            raise UsageError(f"The filter {text!r} must look like FIELD=VALUE, or use !=, <, <=, > or >=.")
        name, operator, value = parsed[1], parsed[2], parsed[3].strip()
        if operator in _RANGES:
            if our_field(stored, name):
                raise UsageError(f"The filter {text!r} cannot compare: {name} takes = or !=.")
            required.append({"range": {exact_field(stored, name): {_RANGES[operator]: value}}})
        elif operator == "!=":
            refused.append(_equals(stored, name, value))
        else:
            (required if our_field(stored, name) else alternatives[name]).append(_equals(stored, name, value))
    return required + [
        any_[0] if len(any_) == 1 else {"bool": {"should": any_}} for any_ in alternatives.values()
    ], refused


def find_concept(lexicon: Lexicon, name: str) -> int:
    if (position := lexicon.find(name)) is None:
        near = ", ".join(lexicon.suggest(name[:4], 5))
        raise NotFoundError(f"There is no concept {name!r}." + (f" Those that start alike: {near}." if near else ""))
    return position


def our_field(stored: StoredIndex, name: str) -> str | None:
    """`labels`, `gist` and `topics` mean ours, unless the user has a field of that name."""
    if name.startswith("semfeat.") or not stored.field(name):
        short = name.removeprefix("semfeat.")
        return OUR_FIELDS.get(short, short if short in OUR_FIELDS.values() else None)
    return None


def exact_field(stored: StoredIndex, name: str) -> str:
    """The field itself, or the keyword multi-field of a text field that has one."""
    mapping = stored.field(name)
    if mapping is None or "type" not in mapping:
        known = {field for each in stored.mappings.values() for field in each.get("properties", {})} - {"semfeat"}
        raise UsageError(
            f"{stored.name!r} has no field {name!r}. It has: {', '.join([*OUR_FIELDS, *sorted(known)][:40])}."
        )
    keywords = [sub for sub, inner in mapping.get("fields", {}).items() if inner["type"] == "keyword"]
    return f"{name}.{keywords[0]}" if mapping["type"] == "text" and keywords else name


def _equals(stored: StoredIndex, name: str, value: str) -> Json:
    match our_field(stored, name):
        case "labels":
            return _shows(stored, value)
        case "topics":
            return has_keyword(stored.settings, "topics", stored_topics(stored).find(value))
        case "gist_labels":
            spellings = dict.fromkeys([value, value.lower(), *singular_forms(value.lower())])
            return {"bool": {"should": [has_keyword(stored.settings, "gist_labels", each) for each in spellings]}}
    field = exact_field(stored, name)
    return {"match_phrase" if (stored.field(field) or {}).get("type") == "text" else "term": {field: value}}


def _shows(stored: StoredIndex, name: str) -> Json:
    """A phrase such as "black dog" is never a label itself, so it stands for all of its parts."""
    lexicon = stored.bank.lexicon
    position = find_concept(lexicon, name)
    parts = lexicon.broader[position] if lexicon.columns["kind"][position] == "phrase" else []
    labels = [has_keyword(stored.settings, "labels", lexicon.names[at]) for at in parts or [position]]
    return labels[0] if len(labels) == 1 else {"bool": {"filter": labels}}
