import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import httpx
import pytest

from semfeat_os import Describer, PictureIndex, Query
from semfeat_os.cluster.connection import Cluster, ConnectionOptions
from tests.faults import FaultProxy, Reply
from tests.service.running import running

pytestmark = pytest.mark.slow


def ids(response):
    assert response.status_code == 200, response.text
    return [hit["id"] for hit in response.json()["hits"]]


def test_every_parameter_reaches_the_library(service, captioned):
    shared = {"like": ["cat"], "exclude": ["coin"], "image_weight": 0.7, "k": 3, "offset": 1, "window": 50}
    query = Query("in space", concepts={"cup": 0.5, "wall": 1}, filters=["year!=2021"], facets=["tags"], **shared)
    asked = shared | {"q": "in space", "concept": ["cup=0.5", "wall"], "filter": "year!=2021", "facet": "tags"}
    by_year = service.get("/search", params={"q": "animal", "sort": "year:desc", "count_all": True}).json()
    assert by_year == asdict(captioned.search(Query("animal", sort="year:desc"))) | {"hits": by_year["hits"]}
    assert service.get("/query", params=asked).json() == captioned.query_body(query)
    assert "rescore" not in service.get("/query", params=asked | {"rescore": False}).json()
    expected = asdict(captioned.search(Query(**vars(query) | {"cutoff": False})))
    assert len(expected["hits"]) == 3
    asked |= {"cutoff": False, "thumbnails": True}
    assert service.get("/search", params=asked).json() == service.post("/search", data=asked).json() == expected


def test_a_sentence_a_picture_and_both(service, sample):
    cat = {"image": (sample / "cat.jpg").read_bytes()}
    assert ids(service.get("/search", params={"q": "a rocket lifting off into the sky"}))[0] == "rocket"
    assert ids(service.post("/search", files=cat))[0] == "cat"
    assert ids(service.post("/search", files=cat, data={"q": "animal"}))[0] == "cat"
    assert ids(service.post("/search", files=cat, data={"q": "rocket"})) == []
    two = [("image", (sample / f"{name}.jpg").read_bytes()) for name in ("coins", "reef")]
    assert set(ids(service.post("/search", files=two))[:2]) == {"coins", "reef"}


def test_a_client_can_send_the_body_itself(service, captioned, sample):
    body = service.post("/query", files={"image": (sample / "reef.jpg").read_bytes()}).json()
    assert captioned.cluster.search(captioned.name, body)["hits"]["hits"][0]["_id"] == "reef"


def test_describe_suggest_and_status(service, captioned, sample):
    picture = (sample / "cat.jpg").read_bytes()
    described = service.post("/describe", files={"image": picture}).json()
    assert described == asdict(Describer.from_index(captioned).describe(picture))
    assert service.get("/suggest", params={"q": "racc", "k": 1}).json() == ["raccoon"]
    status = service.get("/status").json()
    assert (status["records"], list(status["facets"])) == (14, ["labels", "gist", "topics", "themes", "tags"])


@pytest.mark.parametrize(
    ("params", "status", "cause"),
    [
        ({"q": "?!"}, 400, "no letters or digits"),
        ({"q": "x" * 2001}, 400, "the limit is 2,000"),
        ({"k": "many"}, 400, "'k'"),
        ({"k": 1001}, 400, "1000"),
        ({"query": "cats"}, 400, "'query'"),
        ({"concept": "cat=heavy"}, 400, "not a number"),
        ({"image_weight": "nan"}, 400, "between 0 and 1"),
        ({"filter": "colour=red"}, 400, "no field 'colour'"),
        ({"filter": "year>soon"}, 400, "soon"),
        ({"like": "nobody"}, 404, "no record 'nobody'"),
    ],
)
def test_bad_input_names_its_cause(service, params, status, cause):
    response = service.get("/search", params=params)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_a_post_that_would_be_misread_is_refused(service):
    assert service.post("/search", json={"q": "cats"}).status_code == 415
    assert service.post("/search?q=cats", data={"k": 1}).status_code == 415
    for endpoint in ("/search", "/describe"):
        response = service.post(endpoint, files={"image": b"no picture"})
        assert (response.status_code, response.json()["error"][:11]) == (400, "The picture")


def test_concurrent_callers_get_their_own_answers(service):
    asked = {"cats": "cat", "a cup of coffee on a saucer": "coffee", "a rocket lifting off": "rocket", "coins": "coins"}
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda q: ids(service.get("/search", params={"q": q}))[0], list(asked) * 6)
        assert list(answers) == list(asked.values()) * 6


def test_it_only_reads_and_reports_a_cluster_that_is_away(captioned, sample):
    with FaultProxy(captioned.cluster.url) as proxy:
        photos = PictureIndex(Cluster(ConnectionOptions(proxy.url)), captioned.name, captioned.models)
        with running(photos) as client:
            for endpoint in ("/search", "/query", "/describe"):
                assert client.post(endpoint, files={"image": (sample / "cat.jpg").read_bytes()}).status_code == 200
            assert client.get("/health").json() == {"status": "ok"}
            assert all(each.method == "GET" or "/_search" in each.path for each in proxy.requests)
            proxy.intercept = lambda request: Reply(503)
            assert [client.get(each).status_code for each in ("/health", "/search?q=cats")] == [503, 502]
            proxy.intercept = lambda request: None
            assert ids(client.get("/search?q=cats"))[0] == "cat"


def test_the_command_serves_until_interrupted(captioned):
    command = [sys.executable, "-m", "semfeat_os", "serve", "--port=0", f"--url={captioned.cluster.url}"]
    with subprocess.Popen([*command, f"--index={captioned.name}", "--facet=year"], stdout=subprocess.PIPE) as process:
        try:
            url = process.stdout.readline().decode().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+", url)
            assert "year" in httpx.get(f"{url}/status", timeout=60, trust_env=False).json()["facets"]
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_the_command_explains_what_it_lacks(semfeat, index):
    assert "SEMFEAT_TOKEN" in semfeat("serve", "--host", "0.0.0.0", status=2, SEMFEAT_TOKEN="").stderr
    assert "There is no index" in semfeat("serve", "--index", index, "--port", 0, status=1).stderr
