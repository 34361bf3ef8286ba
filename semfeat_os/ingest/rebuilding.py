"""Gives an index today's analysers, and indexes its records again from their `_source`."""

from collections.abc import Iterator

from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import Cluster, path
from semfeat_os.cluster.destination import Destination
from semfeat_os.cluster.verbatim import Unreadable, places, read_verbatim
from semfeat_os.parallel import chunks
from semfeat_os.records import Failure, Summary
from semfeat_os.runs.account import Account
from semfeat_os.runs.guards import Guard, check_rights
from semfeat_os.runs.rewriting import CHUNK
from semfeat_os.store.lifecycle import own_mark
from semfeat_os.store.mapping import template


def rebuild(cluster: Cluster, name: str, account: Account, rate: float | None) -> Summary:
    """The analysers bear the names of the stock ones that they extend, so no field's mapping has to change."""
    own_mark(cluster, name)
    # An earlier rebuild may have been killed while the index was closed.
    cluster.request("POST", path(name, "_open"), patient=True)
    check_rights(cluster, {name: Guard.SEQUENCE})
    cluster.request("POST", path(name, "_close"), patient=True)
    try:
        analysis = template("photos.index.json")["settings"]["index"]["analysis"]
        cluster.request("PUT", path(name, "_settings"), {"analysis": analysis}, patient=True)
    finally:
        cluster.request("POST", path(name, "_open"), patient=True)
    destination = Destination.of(cluster, name)
    with destination.throughout():
        cluster.refresh(name)
        for outcome in BulkWriter(cluster, rate=rate, destination=destination).write(_writes(cluster, name, account)):
            # Whoever has written it meanwhile has indexed it anew.
            if outcome.status == 409:
                account.unchanged()
            elif outcome.error:
                account.failed(Failure(outcome.action.tag, "", f"OpenSearch refused the record: {outcome.error}"))
            else:
                account.written()
        cluster.refresh(name)
    return account.closed()


def _writes(cluster: Cluster, name: str, account: Account) -> Iterator[Action]:
    for chunk in chunks(account.offered(places(cluster, name, {"match_all": {}})), CHUNK):
        found = read_verbatim(cluster, chunk)
        account.unchanged(len(chunk) - len(found))
        for record in found:
            if isinstance(record, Unreadable):
                account.failed(Failure(record.place.id, "", record.cause))
            else:
                line = {"index": record.place.target() | record.unchanged() | {"pipeline": "_none"}}
                yield Action(line, record.text.encode(errors="surrogatepass"), record.place.id)
