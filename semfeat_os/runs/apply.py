"""Brings stale records up to date from their stored vectors."""

from collections.abc import Callable, Sequence
from functools import cache

from semfeat_os.annotation.annotator import Seen, texts_of
from semfeat_os.annotation.stamp import Stamp
from semfeat_os.annotation.vectors import unpack_vector
from semfeat_os.cluster.verbatim import Verbatim, places
from semfeat_os.records import Failure, Progress, Summary
from semfeat_os.retries import Pace
from semfeat_os.runs.account import Account
from semfeat_os.runs.models import annotator_for
from semfeat_os.runs.rewriting import Edit, Rewriter, concepts_of
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.keywords import has_concepts, is_current, read_status


def apply(
    stored: StoredIndex, progress: Progress, on_failure: Callable[[Failure], None] | None, rate: float | None
) -> Summary:
    stored.require_one_setting()
    rewriter, settings = Rewriter.from_index(stored, Pace(rate)), stored.settings
    annotator = cache(lambda: annotator_for(stored))
    model = Stamp.from_settings(settings).model

    def recomputed(records: Sequence[Verbatim]) -> list[Edit]:
        edits, seen = {}, {}
        for record in records:
            semfeat = concepts_of(record)
            if semfeat is None:
                edits[record.place] = Edit(None)
            elif (stamp := Stamp.from_terms(semfeat["stamp"])).model != model:
                cause = "its vector is from another model, so its picture must be read again"
                edits[record.place] = Edit(semfeat, Failure(record.place.id, "", cause))
            else:
                texts = texts_of(record.source, settings.text_fields)
                thumbnail = semfeat.get("thumbnail") if settings.thumbnails else None
                seen[record.place] = Seen(unpack_vector(semfeat["vector"]), texts, stamp, thumbnail)
        edits.update(zip(seen, map(Edit, annotator().annotate(list(seen.values()))), strict=True))
        return [edits[record.place] for record in records]

    stored.cluster.refresh(stored.name)
    status = read_status(stored)
    account = Account("Applying", status.current + status.stale, progress, on_failure)
    account.summary.offered = status.current
    account.unchanged(status.current)
    stale = {"bool": {"filter": has_concepts(settings), "must_not": is_current(settings)}}
    rewriter.rewrite(account.offered(places(stored.cluster, stored.name, stale)), recomputed, account)
    stored.cluster.refresh(stored.name)
    return account.closed()
