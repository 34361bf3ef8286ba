import ipaddress
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.faults import serving
from tests.runs.contents import sources

EXAMPLES = Path(__file__).parents[2] / "ingest"
pytestmark = pytest.mark.slow


def start(photos, script, *arguments, **environment):
    own = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    where = {"SEMFEAT_URL": photos.cluster.url, "SEMFEAT_INDEX": photos.name}
    command = [sys.executable, EXAMPLES / script, *arguments]
    return psutil.Popen(command, env=own | where | environment, stdout=subprocess.PIPE, text=True)


def test_the_manifest(photos, semfeat):
    assert "5 written" in semfeat("ingest", EXAMPLES / "manifest.csv", "--index", photos.name, "--model", "fast").stdout
    assert sources(photos)["001"]["tags"] == ["cat", "pet"]


def test_enrich(photos):
    said = start(photos, "enrich_job.py").communicate()[0]
    assert "written=3" in said and said.splitlines()[1] == "cat: p-1"


def test_a_pipeline(photos):
    assert start(photos, "pipeline_job.py").communicate()[0].splitlines() == ["like the coffee: c", "cat: p-1"]


def test_ray_gives_the_same_records_and_stays_on_loopback(photos, listing, shown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.jpg").write_bytes(b"not a picture")
    file, family, addresses = listing(20, {7: {"image": tmp_path / "bad.jpg"}}), set(), set()
    # Any web request, such as for a cloud's metadata, comes here and goes no further.
    with serving(lambda handler: handler.reply(404)) as trap:
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), trap.url)
        run = start(photos, "ray_job.py", file, **proxies, no_proxy="127.0.0.1,localhost", NO_PROXY="127.0.0.1")
        while run.poll() is None:
            with suppress(psutil.Error):
                family.update(run.children(recursive=True))
            for process in family:
                with suppress(psutil.Error):
                    addresses.update(each.laddr.ip for each in process.net_connections("tcp"))
            with suppress(subprocess.TimeoutExpired):
                run.communicate(timeout=1)
    assert run.returncode == 3 and "written=19, unchanged=0, failed=1" in run.communicate()[0]
    assert all(each["semfeat"]["visual"] == shown.semfeats[each["name"]]["visual"] for each in sources(photos).values())
    assert not trap.requests
    assert addresses and all(ipaddress.ip_address(each.removeprefix("::ffff:")).is_loopback for each in addresses), (
        addresses
    )
    alive = psutil.wait_procs(family, timeout=10)[1]
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
