import itertools
import json
import signal
import subprocess
import sys
import threading

import pytest

from semfeat_os.errors import ClusterError
from semfeat_os.runs.models import Models
from tests.faults import Certificates, FaultProxy, Reply, serving
from tests.runs.contents import behind, counts, put, sources


def assert_whole(photos, shown, length):
    found = sources(photos)
    assert found.keys() == {f"r{number}" for number in range(length)}
    assert [shown(source) for source in found.values()] == [source["name"] for source in found.values()]


def test_refused_items_a_size_cap_and_a_lost_answer(photos, listing, fast, shown):
    photos.ingest(listing(1), fast)
    bulks = itertools.count()
    with FaultProxy(
        photos.cluster.url, item_429=0.2, max_bytes=60_000, lose_answer=lambda each: each.is_bulk and next(bulks) == 4
    ) as proxy:
        assert counts(behind(proxy, photos).ingest(listing(40))) == (39, 1, 0)
    assert proxy.items_refused
    assert 413 in proxy.statuses
    assert_whole(photos, shown, 40)


def test_enrich_under_the_same_faults(shop, enriching, shown):
    photos = shop()
    photos.enrich(enriching())
    for name in shown.names:
        put(photos, name, {"photo": name})
    with FaultProxy(photos.cluster.url, item_429=0.2, request_429=0.2, max_bytes=20_000, seed=1) as proxy:
        assert counts(behind(proxy, photos).enrich(enriching())) == (14, 0, 0)
    assert proxy.items_refused and 413 in proxy.statuses
    assert {id_: shown(source) for id_, source in sources(photos).items()} == {name: name for name in shown.names}


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_cut_short_resumes_to_the_same_index(photos, listing, shown, tmp_path, ending):
    file, reached, ended = listing(28), threading.Event(), threading.Event()

    def hold_the_second_batch(request):
        if request.is_bulk and b'"r9"' in request.body:
            reached.set()
            ended.wait(60)
            return Reply(503)
        return None

    with FaultProxy(photos.cluster.url, intercept=hold_the_second_batch) as proxy:
        arguments = ["ingest", file, "--model", "fast", "--rate", "8", "--url", proxy.url, "--index", photos.name]
        command = [sys.executable, "-m", "semfeat_os", *arguments]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
            reached.wait(120)
            run.send_signal(ending)
            said = run.communicate(timeout=60)[1]
        ended.set()
    if ending == signal.SIGINT:
        assert (run.returncode, "Interrupted" in said, "Traceback" in said) == (130, True, False)
    before = len(sources(photos))
    resumed = photos.ingest(file)
    assert 0 < before < 28
    assert (counts(resumed), resumed.encoded) == ((28 - before, before, 0), max(len(shown.names) - before, 0))
    assert_whole(photos, shown, 28)
    assert all(each["semfeat"]["visual"] == shown.semfeats[each["name"]]["visual"] for each in sources(photos).values())


@pytest.mark.slow
def test_the_command_over_tls_with_secrets_and_an_endless_url(photos, semfeat, shown, sample, tmp_path):
    def respond(handler):
        if handler.headers.get("X-Key") != "header-secret":
            return handler.reply(403)
        if "endless" not in handler.path:
            return handler.reply(body=(sample / "cat.jpg").read_bytes(), headers={"ETag": "1"})
        handler.send_response(200)
        handler.end_headers()
        while True:
            handler.wfile.write(bytes(65536))

    tls = Certificates(tmp_path)
    with serving(respond) as web, FaultProxy(photos.cluster.url, tls=tls, basic_auth=("ann", "pass-secret")) as proxy:
        rows = f"SKU;Link;Text\n007;{web.url}/cat.jpg?token=url-secret;A cat\n008;{web.url}/endless.jpg;\n"
        (tmp_path / "list.csv").write_text(rows)
        done = semfeat(
            *("ingest", "list.csv", "--model", "fast", "--json", "--no-thumbnails", "--no-gist", "--shards", 2),
            *("--id-column", "sku", "--image-column", "link", "--caption-column", "text", "--max-download-mib", 1),
            *("--header-host", web.host, "--index", photos.name, "--user", "ann", "--ca-cert", tls.ca_cert),
            status=3,
            SEMFEAT_URL=proxy.url,
            SEMFEAT_PASSWORD="pass-secret",
            SEMFEAT_HEADERS="X-Key: header-secret\n",
            no_proxy="*",
        )
    assert counts(json.loads(done.stdout)) == (1, 0, 1)
    assert "larger than the limit of 1,048,576 bytes" in done.stderr
    ((id_, source),) = sources(photos).items()
    assert (id_, source["caption"], shown(source)) == ("007", "A cat", "cat.jpg")
    assert not source["semfeat"].keys() & {"thumbnail", "gist"}
    assert photos.cluster.search(photos.name, {})["_shards"]["total"] == 2
    bodies = b"".join(request.body for request in proxy.requests).decode()
    assert "-secret" not in done.stdout + done.stderr + (tmp_path / "semfeat-failed.jsonl").read_text() + bodies


def deny(matches):
    refusal = {"error": {"type": "security_exception", "reason": "no permissions for [that]"}}
    return lambda request: Reply.json(403, refusal) if matches(request) else None


def test_a_denied_write_stops_the_run_before_the_model_is_loaded(photos, listing, fast):
    photos.ingest(listing(1), fast)
    with FaultProxy(photos.cluster.url, intercept=deny(lambda request: request.is_bulk)) as proxy:
        denied = behind(proxy, photos)
        denied.models = Models("cpu")
        with pytest.raises(ClusterError, match=r"denied permission.*\[that\]"):
            denied.ingest(listing(5))
    assert not denied.models._encoders


def test_a_denied_write_stops_enrich_before_the_mapping_changes(shop, enriching):
    photos = shop()
    proxy = FaultProxy(photos.cluster.url, intercept=deny(lambda request: request.is_bulk))
    with proxy, pytest.raises(ClusterError, match="denied permission"):
        behind(proxy, photos).enrich(enriching())
    assert not any(request.method == "PUT" for request in proxy.requests)


def test_stored_scripts_are_not_required(photos, listing, fast):
    with FaultProxy(photos.cluster.url, intercept=deny(lambda request: "/_scripts" in request.path)) as proxy:
        denied, tasks = behind(proxy, photos), []
        denied.progress = lambda task, *_: tasks.append(task)
        assert counts(denied.ingest(listing(1), fast)) == (1, 0, 0)
    assert any("refused the stored search templates" in task for task in tasks)
