"""Sending saved objects to the import API of OpenSearch Dashboards."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import httpx

from semfeat_os.cluster.connection import tls_context
from semfeat_os.cluster.failures import root_cause
from semfeat_os.cluster.options import ConnectionOptions
from semfeat_os.dashboards.objects import to_ndjson
from semfeat_os.errors import ClusterError, UsageError
from semfeat_os.records import Json

_BY_HAND = "or write a file with --output and import it under Dashboards Management, Saved objects"


@dataclass(frozen=True)
class Imported:
    written: int
    kept: int
    """Objects that were there already, and may have been edited since."""
    url: str
    """Where the dashboard is."""


def import_objects(
    objects: Sequence[Json], dashboards: ConnectionOptions, tenant: str | None = None, overwrite: bool = False
) -> Imported:
    """`dashboards` has the URL of Dashboards, not that of the cluster."""
    if dashboards.aws_region:
        raise UsageError("Dashboards takes no signed requests. Write a file with --output, and import it there.")
    if tenant:
        _check_tenant(dashboards, tenant)
    existing = _conflicts(objects, dashboards, tenant, overwrite)
    new = [each for each in objects if each["id"] not in existing]
    # After one conflict Dashboards creates nothing, though it lists the other objects as successes.
    if existing and new and _conflicts(new, dashboards, tenant, overwrite):
        raise ClusterError(f"Someone else is importing into {dashboards.url}. Run the command again.")
    dashboard = next(each["id"] for each in objects if each["type"] == "dashboard")
    query = f"?{urlencode({'security_tenant': tenant})}" if tenant else ""
    return Imported(len(new), len(existing), f"{dashboards.url}/app/dashboards{query}#/view/{dashboard}")


def _check_tenant(dashboards: ConnectionOptions, tenant: str) -> None:
    """Dashboards puts a request for a tenant that the user lacks into another one, and says nothing."""
    response = _send(httpx.Request("GET", f"{dashboards.url}/api/v1/auth/authinfo"), dashboards, tenant)
    # Without the security plugin, or without its tenants, everyone shares what would be the global one.
    user = {} if response.status_code == 404 else _answer(response, dashboards, "user_name")
    names = dict.fromkeys((None, "", "global_tenant"), "global")
    names |= dict.fromkeys(("__user__", user.get("user_name", "__user__")), "private")
    used = user.get("user_requested_tenant")
    if names.get(used, used) != names.get(tenant, tenant):
        theirs = sorted({names.get(name, name) for name in user.get("tenants", ())})
        raise ClusterError(
            f"{dashboards.url} would use the tenant {names.get(used, used)!r} in place of {tenant!r}, so nothing was "
            f"imported. This user's tenants are: {', '.join(theirs) or 'none'}."
        )


def _conflicts(objects: Sequence[Json], dashboards: ConnectionOptions, tenant: str | None, overwrite: bool) -> set[str]:
    """Imports, and gives the ids that exist already. Other failures come with status 200 too."""
    request = httpx.Request(
        "POST",
        f"{dashboards.url}/api/saved_objects/_import",
        params={"overwrite": overwrite},
        files={"file": ("semfeat.ndjson", to_ndjson(objects), "application/ndjson")},
    )
    answer = _answer(_send(request, dashboards, tenant), dashboards, "success")
    errors = answer.get("errors", [])
    if causes := [f"{each['id']}: {each['error']}" for each in errors if each["error"]["type"] != "conflict"]:
        raise ClusterError(f"{dashboards.url} did not import {root_cause('; '.join(causes))}")
    if not (answer["success"] or errors):
        raise ClusterError(f"{dashboards.url} did not import the objects, and gave no reason.")
    return {each["id"] for each in errors}


def _send(request: httpx.Request, dashboards: ConnectionOptions, tenant: str | None) -> httpx.Response:
    url = dashboards.url
    request.headers.update({b"osd-xsrf": b"true"} | ({b"securitytenant": tenant.encode()} if tenant else {}))
    auth = (dashboards.user, dashboards.password or "") if dashboards.user else None
    try:
        with httpx.Client(
            auth=auth, verify=tls_context(dashboards), timeout=dashboards.timeout, trust_env=False
        ) as client:
            response = client.send(request)
    except httpx.HTTPError as error:
        raise ClusterError(f"Cannot reach Dashboards at {url}: {error}. Check --dashboards-url, {_BY_HAND}.") from None
    if response.status_code in (401, 403) or response.is_redirect:
        raise ClusterError(f"{url} wants a login ({response.status_code}). Check --user and --tenant, {_BY_HAND}.")
    return response


def _answer(response: httpx.Response, dashboards: ConnectionOptions, expected: str) -> Json:
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or expected not in answer:
        raise ClusterError(
            f"{dashboards.url} did not answer like Dashboards ({response.status_code}: {response.text[:200]}). "
            "Check --dashboards-url, with its base path if it has one. The usual port is 5601."
        )
    return answer
