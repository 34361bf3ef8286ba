from semfeat_os.cluster.connection import path
from semfeat_os.store.index import forget
from semfeat_os.store.mapping import removed_mapping
from tests.store.blobs import banks, change, held, marked


def test_forgetting_spares_what_other_indexes_use_and_at_last_leaves_nothing(cluster, index, catalog, copy):
    def remove(name, mark):
        cluster.request("PUT", path(name, "_mapping"), removed_mapping())
        forget(cluster, mark)

    live, spare, other = f"{index}.live", f"{index}-copy", f"{index}-other"
    mark, other_mark = marked(cluster, live, owner="enrich"), marked(cluster, other)
    change(cluster, live, "live")
    copy(live, spare)
    change(cluster, spare, "copy")

    remove(spare, mark)
    assert banks(cluster, live) == ["live"] and "blob-copy" not in held(cluster, catalog)
    remove(live, mark)
    assert held(cluster, catalog) == {f"settings-{other_mark.key}", "blob-first", "blob-first-0"}
    remove(other, other_mark)
    assert held(cluster, catalog) == set()
