import pytest

from semfeat_os.cluster.connection import RequestRefused, path
from semfeat_os.search.topics import template_id
from semfeat_os.store.templates import TEMPLATES
from tests.faults import FaultProxy, Reply, serving
from tests.runs.contents import behind, put, sources


class Alone:
    """Makes the shared cluster look as if it had no stored scripts, and no indexes but the test's."""

    def __init__(self, cluster, prefix):
        self.cluster, self.prefix, self.scripts = cluster, prefix, {}

    def __call__(self, request):
        if request.path.startswith("/_cluster/state/metadata?"):
            return Reply(200, self.cluster.request_raw("GET", request.path.replace("?", f"/{self.prefix}*?")))
        if not request.path.startswith("/_scripts/"):
            return None
        name = request.path.rpartition("/")[2]
        if request.method == "PUT":
            self.scripts[name] = request.json()
        found = self.scripts.pop(name) if request.method == "DELETE" else self.scripts.get(name)
        return Reply.json(200 if found else 404, found or {"found": False})


def test_all_that_is_created_is_listed_and_goes_with_the_last_index(shop, enriching, cluster, index, monkeypatch):
    monkeypatch.setenv("SEMFEAT_CATALOG", catalog := f"{index}-catalog")
    alone = Alone(cluster, index)
    with FaultProxy(cluster.url, intercept=alone) as proxy:
        first, second = behind(proxy, shop()), behind(proxy, shop(name=f"{index}-2"))
        put(first, "1", {"photo": "cat.jpg"})
        creates = first.enrich_plan(enriching()).creates
        words = [
            "mapping",
            f"hidden index '{catalog}'",
            "settings",
            "bank of the model fast",
            *TEMPLATES,
            "each record",
        ]
        assert [word in thing for word, thing in zip(words, creates, strict=True)] == [True] * 8
        assert not cluster.exists(catalog) and not alone.scripts

        first.enrich(enriching())
        assert len(first.enrich_plan(enriching()).creates) == 1
        assert "changed settings" in first.enrich_plan(enriching(bump_versions=True)).creates[0]
        second.enrich(enriching())
        second.unenrich()
        assert (first.search("cat")[0].id, tuple(alone.scripts)) == ("1", TEMPLATES)
        first.unenrich()
    assert not cluster.exists(catalog) and not alone.scripts
    assert sources(first) == {"1": {"photo": "cat.jpg"}}
    assert len(cluster.request("GET", path(f"{index}*", "_alias"), params={"expand_wildcards": "all"})) == 2


def test_only_the_indexs_own_topic_templates_go(shop, enriching, cluster, index):
    photos = shop()
    photos.enrich(enriching())
    ours, theirs = (path("_scripts", template_id(name, "v1.2")) for name in (index, f"{index}-2"))
    for address in (ours, theirs):
        cluster.request("PUT", address, {"script": {"lang": "mustache", "source": "{}"}})
    photos.unenrich()
    cluster.request("DELETE", theirs)
    with pytest.raises(RequestRefused, match="404"):
        cluster.request("GET", ours)


@pytest.mark.slow
def test_a_private_host_must_be_named(shop, semfeat, sample, tmp_path):
    photos = shop()
    with serving(lambda handler: handler.reply(body=(sample / "cat.jpg").read_bytes())) as web:
        put(photos, "1", {"photo": f"{web.url}/cat.jpg"})
        named = ("enrich", "--index", photos.name, "--image-field", "photo", "--model", "fast")
        assert "--allow-host" in semfeat(*named, status=3, no_proxy="*").stderr
        assert not web.requests
        assert "1 written" in semfeat(*named, "--allow-host", web.host, no_proxy="*").stdout
    assert not (tmp_path / "semfeat-failed.jsonl").exists()
