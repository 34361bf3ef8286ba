import json
import logging
import traceback

import pytest

from semfeat_os import retries
from semfeat_os.concepts.bank import Bank
from semfeat_os.errors import SourceError, UsageError
from semfeat_os.training.concepts import flickr as module
from semfeat_os.training.concepts.flickr import Flickr
from tests.faults import serving
from tests.training.flickr import GROUP, KEY, PAGE_URL, Pool


@pytest.fixture
def pool():
    pool = Pool([(f"user{number % 7}", "cat kitten", b"\xff\xd8") for number in range(25)], page=10)
    with serving(pool.respond) as server:
        pool.endpoint = f"{server.url}/services/rest/"
        yield pool


def test_every_page_is_read_and_no_photo_twice(pool):
    group = Flickr(KEY, pool.endpoint, 0).group(PAGE_URL, 300)
    assert [photo.id for photo in group.photos] == [f"flickr:{number}" for number in range(25)]
    assert (group.unnamed, group.photos[8].uploader, group.photos[8].tags) == (True, "user1", ["cat", "kitten"])


def test_paging_stops_at_the_limit(pool):
    group = Flickr(KEY, pool.endpoint, 0).group(f"our cats={GROUP}", 12)
    assert (group.name, group.unnamed, len(group.photos), len(pool.calls)) == ("our cats", False, 12, 2)


def test_calls_keep_to_the_hourly_limit_and_wait_out_refusals(pool, monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(module, "time", clock := Clock())
    monkeypatch.setattr(retries, "time", clock)
    monkeypatch.setattr(retries.random, "uniform", max)
    pool.troubles = [429, (105, "Service currently unavailable"), (105, "Service currently unavailable")]
    assert len(Flickr(KEY, pool.endpoint).group(GROUP, 300).photos) == 25
    assert clock.now == 0.25 + 1 + 2 + 1 + 1


@pytest.mark.parametrize(
    ("key", "group", "troubles", "cause"),
    [
        ("wrong-key", GROUP, [], "Invalid API Key"),
        (KEY, "1@N00", [], "1@N00: Group not found"),
        (KEY, GROUP, [(2, f"No permission for {KEY}")], "No permission"),
        (KEY, GROUP, [(105, "Service currently unavailable")] * 5, "unavailable"),
        (KEY, GROUP, [403], "403"),
        (KEY, GROUP, [f"<html>{KEY}".encode()], "documented form"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_key(pool, caplog, key, group, troubles, cause):
    caplog.set_level(logging.DEBUG)
    pool.troubles = list(troubles)
    with pytest.raises(SourceError, match=cause) as raised:
        Flickr(key, pool.endpoint, 0).group(group, 300)
    assert key not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_a_key_is_needed():
    with pytest.raises(UsageError, match="FLICKR_API_KEY"):
        Flickr(" ")


@pytest.mark.slow
def test_a_pool_is_learned_without_its_withdrawn_photos_and_with_no_index(pool, semfeat, crop, tmp_path):
    pool.photos = [(f"user{number}", "tabby cat whiskers", crop("cat", number)) for number in range(10)]
    pool.photos += [("gone", "zzz", picture) for picture in ("gone", "notice", None)]
    pool.page = 500
    arguments = "--flickr", GROUP, "--model", "fast", "--save", "cats.bank", "--json"
    done = semfeat("concepts", "train", *arguments, status=3, FLICKR_API_KEY=KEY, SEMFEAT_FLICKR_URL=pool.endpoint)
    (group,) = json.loads(done.stdout)["groups"]
    assert (group["verdict"], group["kept"] + len(group["dropped"])) == ("learned", 10)
    assert "410" in done.stderr and "withdrawn" in done.stderr
    assert Bank.from_file(tmp_path / "cats.bank").lexicon.names == ["cat tabby whiskers"]
    assert KEY not in done.stdout + done.stderr + (tmp_path / "semfeat-concepts.html").read_text()
