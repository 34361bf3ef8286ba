"""Filtering on our keyword fields, whether or not the index maps them."""

from semfeat_os.records import Json
from semfeat_os.schema.settings import IndexSettings
from semfeat_os.schema.stamp import FORMAT_TERM, Stamp

KEYWORD_FIELDS = ("labels", "gist_labels", "topics", "stamp")


def flags(semfeat: Json) -> dict[str, int]:
    """The keywords as rank features, which, unlike keyword fields, never join a user's all-field queries."""
    return {_flag(field, value): 1 for field in KEYWORD_FIELDS for value in semfeat.get(field, ())}


def has_keyword(settings: IndexSettings, field: str, value: str) -> Json:
    if settings.keywords:
        return {"term": {f"semfeat.{field}": value}}
    return {"rank_feature": {"field": f"semfeat.flags.{_flag(field, value)}", "linear": {}}}


def has_concepts(settings: IndexSettings) -> Json:
    return has_keyword(settings, "stamp", FORMAT_TERM)


def is_current(settings: IndexSettings) -> Json:
    """Records that were computed with the index's present model, bank and gist."""
    return {
        "bool": {"filter": [has_keyword(settings, "stamp", term) for term in Stamp.from_settings(settings).terms()]}
    }


def _flag(field: str, value: str) -> str:
    return f"{field}:{value}".replace(".", "%2E")
