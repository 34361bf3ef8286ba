import pytest

from semfeat_os.cluster.connection import Cluster, ConnectionOptions
from semfeat_os.retries import GaveUp
from tests.faults import FaultProxy, Reply


def test_a_wait_is_told_once_with_its_cause(caplog):
    with FaultProxy("", intercept=lambda _: Reply(503)) as proxy, pytest.raises(GaveUp):
        Cluster(ConnectionOptions(proxy.url), patience=1.2).refresh("photos")
    (told,) = (record.getMessage() for record in caplog.records if record.name.startswith("semfeat_os"))
    assert told.startswith("Waiting for up to 1.2 s.") and "503" in told
