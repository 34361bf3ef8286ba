"""An index whose catalog is lost."""

import pytest

from semfeat_os import EnrichFields, EnrichOptions, IndexChoices, IngestOptions
from semfeat_os.annotation.stamp import Stamp, digest
from semfeat_os.cluster.connection import path
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.errors import FormatError, IndexRefusedError
from semfeat_os.store import recovery
from tests.runs.contents import counts, put, sources


def test_the_settings_are_worked_out_and_the_next_ingest_stores_them(photos, sample, catalog, caplog):
    photos.ingest(sample / "cat.jpg", IngestOptions(IndexChoices("fast", k=33, thumbnails=False, gist=False)))
    before = photos.stored().settings
    photos.cluster.request("DELETE", path(catalog))
    assert photos.stored(fresh=True).settings == before and "were worked out" in caplog.text
    assert "cat" in photos.search("cats")[0].labels and not photos.cluster.exists(catalog)
    assert counts(photos.ingest(sample / "cat.jpg")) == (0, 1, 0)
    assert photos.stored().settled and photos.stored().catalog.blob(before.bank)


def test_an_earlier_release_falls_forward_and_a_bank_of_its_own_is_asked_for(
    photos, sample, fast, catalog, monkeypatch
):
    def restamp(id_, **parts):
        put(photos, id_, source | {"semfeat": source["semfeat"] | {"stamp": Stamp(**parts).terms()}}, refresh=True)

    photos.ingest(sample / "cat.jpg", fast)
    ((id_, source),) = sources(photos).items()
    photos.cluster.request("DELETE", path(catalog))
    # The stamp that the first release gave under its defaults.
    restamp(id_, model="eb1d12732c6e8b", bank="607786c9233bec", gist="91909aa8e72643")
    monkeypatch.setattr(recovery, "RELEASES", (*recovery.RELEASES, recovery.Release({"fast": "gone"}, ("m",), "", "")))
    restamp("other", model="eb1d12732c6e8b", bank=digest("gone", 7, True, "m"))
    status = photos.status()
    assert (status.bank, status.stale) == (shipped_bank("fast").identity, 2)
    assert counts(photos.apply()) == (2, 0, 0) and photos.status().current == 2

    restamp("other", model="eb1d12732c6e8b", bank=digest("their own", 7, True))
    with pytest.raises(FormatError, match=r"not a shipped one.*snapshot.*new --index"):
        photos.status()


def test_an_enriched_index_is_searched_and_asks_for_its_fields(photos, sample, catalog):
    put(photos, "1", {"file": "cat.jpg", "name": "Tibbles"}, refresh=True)
    options = EnrichOptions(IndexChoices("fast"), fields=EnrichFields("file", ["name"]), image_root=sample)
    photos.enrich(options)
    before = photos.stored().settings
    photos.cluster.request("DELETE", path(catalog))
    assert photos.status().current == 1 and photos.search("cats")[0].id == "1"
    with pytest.raises(IndexRefusedError, match="--image-field"):
        photos.apply()
    assert counts(photos.enrich(options)) == (0, 1, 0) and photos.stored().settings == before
