"""Pictures, searchable in stock OpenSearch. Names are imported on first use, so that the command starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semfeat_os.api.describing import Describer, draw_places
    from semfeat_os.api.index import PictureIndex
    from semfeat_os.api.training import GroupSources
    from semfeat_os.build.vocabulary import build_vocabulary
    from semfeat_os.build.wordnet_pack import build_wordnet_pack
    from semfeat_os.cluster.options import ConnectionOptions
    from semfeat_os.enrich.adoption import EnrichFields
    from semfeat_os.enrich.run import EnrichOptions
    from semfeat_os.errors import SemfeatError
    from semfeat_os.ingest.run import IngestOptions
    from semfeat_os.knowledge.base import KnowledgeBase
    from semfeat_os.knowledge.store import import_knowledge
    from semfeat_os.search.query import Query
    from semfeat_os.sources.options import SourceOptions
    from semfeat_os.store.choices import IndexChoices
    from semfeat_os.themes.store import import_thesaurus
    from semfeat_os.training.options import TrainOptions

_HOMES = {
    "ConnectionOptions": "cluster.options",
    "Describer": "api.describing",
    "EnrichFields": "enrich.adoption",
    "EnrichOptions": "enrich.run",
    "GroupSources": "api.training",
    "IndexChoices": "store.choices",
    "IngestOptions": "ingest.run",
    "KnowledgeBase": "knowledge.base",
    "PictureIndex": "api.index",
    "Query": "search.query",
    "SemfeatError": "errors",
    "SourceOptions": "sources.options",
    "TrainOptions": "training.options",
    "build_vocabulary": "build.vocabulary",
    "build_wordnet_pack": "build.wordnet_pack",
    "draw_places": "api.describing",
    "import_knowledge": "knowledge.store",
    "import_thesaurus": "themes.store",
}
__all__ = [
    "ConnectionOptions",
    "Describer",
    "EnrichFields",
    "EnrichOptions",
    "GroupSources",
    "IndexChoices",
    "IngestOptions",
    "KnowledgeBase",
    "PictureIndex",
    "Query",
    "SemfeatError",
    "SourceOptions",
    "TrainOptions",
    "build_vocabulary",
    "build_wordnet_pack",
    "draw_places",
    "import_knowledge",
    "import_thesaurus",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
