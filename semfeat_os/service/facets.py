"""The facets that the search page offers."""

from collections.abc import Sequence

from semfeat_os.schema.stored import StoredIndex
from semfeat_os.search.filters import OUR_FIELDS, exact_field, our_field


def page_facets(stored: StoredIndex, chosen: Sequence[str]) -> dict[str, str]:
    """Each one's name in a query, by its title: ours, and then the `chosen` fields, or else `tags`."""
    ours = {name: name if our_field(stored, name) else f"semfeat.{name}" for name in OUR_FIELDS}
    theirs = [name for name in chosen or _tags(stored) if name not in ours.values()]
    return ours | {f"your {name}" if name in ours else name: name for name in theirs}


def _tags(stored: StoredIndex) -> list[str]:
    if "type" not in (stored.field("tags") or {}):
        return []
    mapping = stored.field(exact_field(stored, "tags")) or {}
    return ["tags"] if mapping["type"] == "keyword" and mapping.get("doc_values", True) else []
