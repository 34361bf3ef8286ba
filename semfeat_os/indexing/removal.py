"""Takes out of an index what `enrich` put in."""

from semfeat_os.cluster.backoff import Pace
from semfeat_os.cluster.connection import Cluster, path
from semfeat_os.cluster.verbatim import places
from semfeat_os.errors import NotFoundError
from semfeat_os.indexing.account import Account
from semfeat_os.indexing.adoption import enrich_marks
from semfeat_os.indexing.refusals import choose_guards
from semfeat_os.indexing.rewriting import Edit, Rewriter
from semfeat_os.records import Summary
from semfeat_os.schema.mapping import has_our_fields, removed_mapping
from semfeat_os.schema.stored import read_mappings


def remove_concepts(cluster: Cluster, name: str, bump_versions: bool, rate: float | None, account: Account) -> Summary:
    """Whole indexes, whatever an alias filters. It needs no catalog, so it also frees a copy of a mapping."""
    mappings = {index: mapping for index, mapping in read_mappings(cluster, name).items() if has_our_fields(mapping)}
    enrich_marks(name, mappings)
    if not mappings:
        raise NotFoundError(f"The index {name!r} has no concepts to remove.")
    rewriter = Rewriter(cluster, choose_guards(cluster, name, mappings, bump_versions), Pace(rate))
    for index in mappings:
        cluster.refresh(index)
        everything = account.offered(places(cluster, index, {"match_all": {}}))
        rewriter.rewrite(everything, lambda records: [Edit(None)] * len(records), account)
        cluster.refresh(index)
        cluster.request("PUT", path(index, "_mapping"), removed_mapping())
    return account.closed()
