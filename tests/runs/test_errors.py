import socket

import pytest

from semfeat_os import IndexChoices, IngestOptions
from semfeat_os.annotation.settings import FORMAT
from semfeat_os.errors import FormatError, IndexRefusedError
from tests.faults import serving
from tests.runs.contents import put, sources


def error_of(done):
    (line,) = (line for line in done.stderr.splitlines() if not line.startswith("Downloading"))
    assert line.startswith("Error: ") and len(line) < 600 and not done.stdout
    return line


@pytest.mark.slow
def test_the_command_names_each_cause(semfeat, cluster, index, album, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "nowhere does not exist" in error_of(semfeat("ingest", "nowhere", "--index", index, status=1))
    assert "empty has no pictures" in error_of(semfeat("ingest", "empty", "--index", index, status=1))
    assert "no index" in error_of(semfeat("enrich", "--image-field", "x", "--index", index, status=1))
    assert "Name: value" in error_of(semfeat("ingest", album, "--header", "secret", status=2))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert f"Cannot reach {url}" in error_of(semfeat("ingest", album, "--url", url, status=1))
    with serving(lambda handler: handler.reply(404)) as hub:
        elsewhere = {"HF_ENDPOINT": hub.url, "SEMFEAT_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0", "no_proxy": "*"}
        done = semfeat("ingest", album, "--model", "fast", "--index", index, status=1, **elsewhere)
    assert hub.requests and "Cannot download the model" in error_of(done)
    assert not cluster.exists(index)


def test_ingest_leaves_a_foreign_index_alone(shop, album, fast, enriching):
    photos = shop()
    put(photos, str(album / "cat.jpg"), {"title": "mine"})
    for _ in ("before enrich", "after it"):
        with pytest.raises(IndexRefusedError, match="not created by `semfeat ingest`"):
            photos.ingest(album, fast)
        photos.enrich(enriching())
    assert list(sources(photos).values()) == [{"title": "mine"}]


def test_another_model_and_a_later_format_are_refused(photos, album, fast, enriching):
    photos.ingest(album / "cat.jpg", fast)
    with pytest.raises(IndexRefusedError, match=r"model fast, and best cannot be mixed.*alias"):
        photos.ingest(album, IngestOptions(IndexChoices("best")))
    for attempt in (lambda: photos.enrich(enriching()), photos.unenrich):
        with pytest.raises(IndexRefusedError, match="made by `semfeat ingest`"):
            attempt()
    stored = photos.stored()
    stored.catalog.put(stored.document["_id"], {"format": FORMAT + 1, "novelty": 1})
    with pytest.raises(FormatError, match="later release"):
        photos.ingest(album)
    assert len(sources(photos)) == 1
