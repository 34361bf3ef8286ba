import orjson
import pytest

from semfeat_os import ConnectionOptions
from semfeat_os.dashboards.importing import import_objects
from semfeat_os.errors import ClusterError
from semfeat_os.settings import templates_dir
from tests.dashboards.standin import dashboards
from tests.faults import Certificates, FaultProxy, Reply

OBJECTS = list(map(orjson.loads, (templates_dir() / "dashboards.ndjson").read_bytes().splitlines()))


def test_a_rerun_keeps_edits_and_restores_what_is_missing():
    saved = {"photos": "the user's own"}
    with dashboards(saved) as server:
        options = ConnectionOptions(server.url)
        assert import_objects(OBJECTS, options).written == 5
        saved["semfeat-photos-search"] = "edited"
        del saved["semfeat-photos-gist"]
        again = import_objects(OBJECTS, options)
        assert (again.written, again.kept, len(saved), saved["semfeat-photos-search"]) == (1, 4, 6, "edited")
        assert import_objects(OBJECTS, options, overwrite=True).written == 5
    assert saved == {"photos": "the user's own"} | {each["id"]: each for each in OBJECTS}


def test_credentials_tenant_and_a_private_authority(tmp_path):
    tls = Certificates(tmp_path)
    with dashboards({}, tls=tls, basic_auth=("ann", "secret")) as server:
        import_objects(OBJECTS, ConnectionOptions(server.url, "ann", "secret", tls.ca_cert), tenant="global")
        assert server.requests[-1].headers["securitytenant"] == "global"
        with pytest.raises(ClusterError, match="wants a login"):
            import_objects(OBJECTS, ConnectionOptions(server.url, ca_cert=tls.ca_cert))
        with pytest.raises(ClusterError, match="CERTIFICATE_VERIFY_FAILED"):
            import_objects(OBJECTS, ConnectionOptions(server.url, "ann", "secret"))


@pytest.mark.parametrize("tenant", ["design", "global", "private"])
def test_the_url_names_the_tenant(tenant):
    with dashboards({}, tenants=["design"]) as server:
        assert f"?security_tenant={tenant}#" in import_objects(OBJECTS, ConnectionOptions(server.url), tenant).url


@pytest.mark.parametrize(("tenants", "listed"), [(["design"], "design, global, private"), (None, "none")])
def test_nothing_is_imported_into_another_tenant(tenants, listed):
    saved = {}
    with dashboards(saved, tenants) as server, pytest.raises(ClusterError, match=f"'global' in place.*{listed}"):
        import_objects(OBJECTS, ConnectionOptions(server.url), "Design")
    assert saved == {}


def test_a_failure_that_comes_with_status_200_is_an_error():
    with dashboards({}) as server, pytest.raises(ClusterError, match="missing_references"):
        import_objects(OBJECTS[1:], ConnectionOptions(server.url))


def test_something_else_at_the_url():
    page = Reply(200, b"<html>Welcome</html>", "text/html")
    with FaultProxy("", intercept=lambda _: page) as server, pytest.raises(ClusterError, match="not answer like Dash"):
        import_objects(OBJECTS, ConnectionOptions(server.url))


@pytest.mark.slow
def test_the_command_imports_or_writes_a_file(semfeat, sample_index, tmp_path):
    saved = {}
    with dashboards(saved) as server:
        done = semfeat("dashboards", "--index", sample_index.name, "--dashboards-url", server.url)
    assert saved[done.stdout.strip().removeprefix(f"{server.url}/app/dashboards#/view/")]["type"] == "dashboard"
    semfeat("dashboards", "--index", sample_index.name, "--output", "objects.ndjson")
    assert list(map(orjson.loads, (tmp_path / "objects.ndjson").read_bytes().splitlines())) == list(saved.values())
    assert ".ndjson" in semfeat("dashboards", "--output", "objects.json", status=2).stderr
