"""The part of a query that asks for gist concepts and topics."""

from semfeat_os.schema.stored import StoredIndex
from semfeat_os.search.builder import Boosts
from semfeat_os.search.query import Query


def gist_boosts(stored: StoredIndex, query: Query) -> Boosts:
    return {}
