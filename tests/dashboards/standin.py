"""The import API of Dashboards, which cannot run in tests, as its source has it."""

from email import message_from_bytes
from urllib.parse import parse_qs, urlsplit

import orjson

from tests.faults import FaultProxy, Reply

# The saved-object index is strict: any other attribute fails the import.
_SHARED = {"title", "description", "version", "kibanaSavedObjectMeta"}
ATTRIBUTES = {
    "index-pattern": {"title", "fields", "fieldFormatMap", "sourceFilters"},
    "search": _SHARED | {"columns", "sort", "hits"},
    "visualization": _SHARED | {"visState", "uiStateJSON"},
    "dashboard": _SHARED | {"panelsJSON", "optionsJSON", "timeRestore", "hits"},
}


def dashboards(saved, tenants=None, **options):
    """A server that keeps its objects in `saved`, by id. With `tenants`, it has the security plugin."""

    def answer(request):
        if tenants is not None and request.path == "/api/v1/auth/authinfo":
            asked = request.headers.get("securitytenant")
            used = asked if asked in tenants else "__user__" if asked == "private" else ""
            theirs = dict.fromkeys([*tenants, "ann", "global_tenant"], True)
            return Reply.json(200, {"user_name": "ann", "user_requested_tenant": used, "tenants": theirs})
        return _import(request, saved)

    return FaultProxy("", intercept=answer, **options)


def _import(request, saved):
    url = urlsplit(request.path)
    if (request.method, url.path) != ("POST", "/api/saved_objects/_import"):
        return Reply.json(404, {"statusCode": 404, "error": "Not Found"})
    form = message_from_bytes(f"content-type: {request.headers['content-type']}\r\n\r\n".encode() + request.body)
    (part,) = form.get_payload()
    is_file = part.get_param("name", header="content-disposition") == "file" and part.get_filename().endswith(".ndjson")
    if not (is_file and "osd-xsrf" in request.headers):
        return Reply.json(400, {"statusCode": 400, "error": "Bad Request"})
    objects = {each["id"]: each for each in map(orjson.loads, part.get_payload(decode=True).splitlines())}
    overwrite = parse_qs(url.query).get("overwrite") == ["true"]
    errors = []
    for id_, each in objects.items():
        faults = {
            "conflict": id_ in saved and not overwrite,
            "missing_references": any(other["id"] not in saved | objects for other in each["references"]),
            "unknown": each["attributes"].keys() - ATTRIBUTES[each["type"]],
        }
        errors += [{"id": id_, "type": each["type"], "error": {"type": kind}} for kind in faults if faults[kind]]
    if not errors:
        saved.update(objects)
    answer = {"success": not errors, "successCount": len(objects) - len(errors)}
    return Reply.json(200, answer | {"errors": errors} if errors else answer)
