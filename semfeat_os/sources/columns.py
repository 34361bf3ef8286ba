"""Makes a record from a row's values: which is its id, its caption and its tags, and what becomes of the rest."""

import ast
import re
from typing import Any

import orjson

from semfeat_os.records import Failure, Json, Picture, Record
from semfeat_os.sources.ids import MAX_ID_BYTES, picture_id
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.rows import folded, respelled
from semfeat_os.sources.text import composed

_ROLES = ("id", "image", "caption", "tags")
_RESERVED = frozenset(
    (
        *(*_ROLES, "semfeat", "_id", "_index", "_source", "_routing", "_version", "_seq_no", "_ignored"),
        *("_field_names", "_nested_path", "_doc_count", "_data_stream_timestamp", "_feature", "_size"),
    )
)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
_QUOTED = r"""\s*('([^'\\\n\r\0]|\\['"\\])*'|"([^"\\\n\r\0]|\\['"\\/]|\\u[0-9a-fA-F]{4})*")\s*"""
_WRITTEN_LIST = re.compile(rf"\[({_QUOTED}(,{_QUOTED})*)?\]")


class Columns:
    def __init__(self, options: SourceOptions) -> None:
        self.names = (options.id_column, options.image_column, options.caption_column, options.tags_column)
        self.id, self.image, self.caption, self.tags = self.names
        self.required = [n for n, role in zip(self.names, _ROLES, strict=True) if folded(n) != role or role == "image"]

    def respell(self, values: Json) -> Json:
        return respelled(values, self.names)

    def record(
        self, values: Json, picture: Picture, problem: str | None = None, defaults: Json | None = None, path: str = ""
    ) -> Record | Failure:
        """Only a record that has no id of its own is known by its `path`."""
        fields = {**(defaults or {}), **self.fields(values)}
        given = values.get(self.id, "")
        record_id = as_text(given) or picture_id(picture)
        if problem := problem or _id_problem(given):
            return Failure(record_id, picture.location, problem, fields)
        return Record(record_id, picture, fields, path if record_id == picture_id(picture) else "")

    def fields(self, values: Json) -> Json:
        fields = {_field_name(name, values): value for name, value in values.items() if name not in self.names}
        if self.caption in values and (caption := as_text(values[self.caption])):
            fields["caption"] = composed(caption)
        if self.tags in values and (tags := as_tags(values[self.tags])):
            fields["tags"] = tags
        return fields


def _field_name(column: str, taken: Json) -> str:
    """A column that would be mistaken for a field of ours, or of OpenSearch's own, gets a prefix."""
    if column.partition(".")[0].lower() not in _RESERVED:
        return column
    name = f"source_{column.replace('.', '_')}"
    while name in taken:
        name = f"source_{name}"
    return name


def as_text(value: Any) -> str:
    """A value as an id or a caption. pandas writes 7 as 7.0 in a column with gaps."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else orjson.dumps(value).decode()


def as_tags(value: Any) -> list[str]:
    """Tags from a list, from a list written as JSON or Python text, or from text split at `,`, `;`, `|` and lines."""
    if isinstance(value, str):
        value = _written_list(value) if _WRITTEN_LIST.fullmatch(value) else re.split(r"[,;|\n]", value)
    return list(
        dict.fromkeys(composed(tag) for tag in map(as_text, value if isinstance(value, list) else [value]) if tag)
    )


def _written_list(text: str) -> list[str]:
    try:
        return list(orjson.loads(text))
    except orjson.JSONDecodeError:
        return [tag.encode(errors="replace").decode() for tag in ast.literal_eval(" ".join(text.split()))]


def _id_problem(given: Any) -> str | None:
    if isinstance(given, list | dict):
        return "the id is neither text nor a number"
    text = as_text(given)
    if len(text.encode()) > MAX_ID_BYTES:
        return f"the id is longer than OpenSearch's limit of {MAX_ID_BYTES} bytes"
    if _ROUNDED.fullmatch(text):
        return f"a spreadsheet has rounded the id to {text}; format the column as text and export it again"
    return None
