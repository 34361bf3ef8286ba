"""Pictures, searchable in stock OpenSearch. Names are imported on first use, so that the command starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semfeat_os.api.describing import Describer
    from semfeat_os.api.enriching import EnrichOptions
    from semfeat_os.api.index import PictureIndex
    from semfeat_os.api.ingesting import IngestOptions
    from semfeat_os.cluster.options import ConnectionOptions
    from semfeat_os.errors import SemfeatError
    from semfeat_os.indexing.adoption import EnrichFields
    from semfeat_os.indexing.creation import IndexChoices
    from semfeat_os.search.query import Query
    from semfeat_os.sources.options import SourceOptions

_HOMES = {
    "ConnectionOptions": "cluster.options",
    "Describer": "api.describing",
    "EnrichFields": "indexing.adoption",
    "EnrichOptions": "api.enriching",
    "IndexChoices": "indexing.creation",
    "IngestOptions": "api.ingesting",
    "PictureIndex": "api.index",
    "Query": "search.query",
    "SemfeatError": "errors",
    "SourceOptions": "sources.options",
}
__all__ = [
    "ConnectionOptions",
    "Describer",
    "EnrichFields",
    "EnrichOptions",
    "IndexChoices",
    "IngestOptions",
    "PictureIndex",
    "Query",
    "SemfeatError",
    "SourceOptions",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
