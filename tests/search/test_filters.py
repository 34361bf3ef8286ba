import operator
import random
from datetime import datetime, timedelta

import orjson
import pytest

from semfeat_os import Query
from semfeat_os.cluster.connection import Cluster, ConnectionOptions, path
from semfeat_os.errors import UsageError
from semfeat_os.search.facets import Facets
from semfeat_os.search.filters import filter_clauses
from semfeat_os.store.index import StoredIndex, read_mappings
from semfeat_os.store.mapping import Mark, new_index
from tests.faults import FaultProxy, Reply
from tests.runs.contents import manifest

EVERYTHING = {"query": {"match_all": {}}}


@pytest.fixture
def holding(cluster, index):
    """Stores each value as it is in a record of its own, under the mapping given or else that of `ingest`."""

    def holding(field, values, mapping=None, suffix=""):
        body = {"mappings": {"properties": {field: mapping}}} if mapping else new_index(Mark("ingest", "c", "k"), 1)
        cluster.request("PUT", path(index + suffix), body)
        lines = [line for at, value in enumerate(values) for line in ({"index": {"_id": at}}, {field: value})]
        data = b"".join(orjson.dumps(line) + b"\n" for line in lines)
        assert not cluster.request("POST", path(index + suffix, "_bulk"), data, {"refresh": True})["errors"]
        return StoredIndex(cluster, f"{index}*", read_mappings(cluster, f"{index}*"), frozenset(), {})

    return holding


def passing(stored, *filters):
    required, refused = filter_clauses(stored, filters, ())
    body = {"query": {"bool": {"filter": required, "must_not": refused}}, "size": 10_000}
    hits = stored.cluster.search(stored.name, body)["hits"]["hits"]
    return [value for hit in sorted(hits, key=lambda hit: int(hit["_id"])) for value in hit["_source"].values()]


DATE_FIELDS = [
    ("taken", None),
    ("created", None),
    ("created", {"type": "date"}),
    ("created", {"type": "date_nanos"}),
    ("created", {"type": "text", "fields": {"raw": {"type": "keyword"}}}),
]


@pytest.mark.parametrize(("field", "mapping"), DATE_FIELDS)
def test_a_partial_date_is_its_whole_period_on_the_photos_own_clock(holding, field, mapping):
    chance = random.Random(0)
    moments = [datetime(2020, 1, 1) + timedelta(minutes=chance.randint(-2500, 2500)) for _ in range(40)]
    values = [each.isoformat() + chance.choice(["", "Z", "+09:00", "-11:30"]) for each in moments]
    values += ["2019-07-04T12:00:00", "2019-07-04T08:30:00+09:00"]
    stored = holding(field, values, mapping)
    signs = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
    for period in ("2019", "2020-01", "2019-07-04", values[0][:16]):
        for sign, name in signs.items():
            expected = [value for value in values if getattr(operator, name)(value[: len(period)], period)]
            assert passing(stored, f"{field}{sign}{period}") == expected, sign + period
    assert passing(stored, f"{field}=2019-07-03T23:30Z") == ["2019-07-04T08:30:00+09:00"]


@pytest.mark.parametrize("field", ["taken", "created"])
def test_dates_that_were_stored_as_people_spell_them(holding, field, caplog):
    day = ["2019-07-04 12:00:00", 20190704, "4 July 2019", "2019-07-04"]
    stored = holding(field, [*day, "1/31/24", "2019", 1965, "unknown", "c. 1900"])
    assert passing(stored, f"{field}=2019-07-04") == passing(stored, f"{field}=July 2019") == day
    assert passing(stored, f"{field}=2019") == [*day, "2019"]
    assert passing(stored, f"{field}<2019-06") == [1965]
    assert passing(stored, f"{field}>2019") == passing(stored, f"{field}=31.1.2024") == ["1/31/24"]
    assert "'c. 1900' are not read as dates" in caplog.text


def test_dates_in_a_number_field(holding):
    stored = holding("created", [20190704, 20191231, 20200101, 1965, 2019])
    assert passing(stored, "created=2019") == [20190704, 20191231, 2019]
    assert passing(stored, "created<=2019-07") == [20190704, 1965]
    assert passing(stored, "created>2019") == passing(stored, "created=2020-01-01") == [20200101]


@pytest.mark.parametrize(
    ("format_", "values"),
    [
        ("dd/MM/yyyy HH:mmXXX", ["01/02/2024 00:30+09:00", "02/02/2024 00:30+09:00"]),
        ("epoch_second", [1706745600, 1706745599]),
        ("yyyyMMdd", ["20240201", "20240202"]),
    ],
)
def test_a_date_format_of_the_users(holding, format_, values):
    stored = holding("at", values, {"type": "date", "format": format_})
    assert passing(stored, "at=2024-02-01") == passing(stored, f"at={values[0]}") == values[:1]
    assert passing(stored, "at=2024") == passing(stored, "at<now") == values


@pytest.mark.parametrize("mapping", [None, {"type": "long"}, {"type": "float"}, {"type": "keyword"}])
def test_long_numbers_stay_apart(holding, mapping):
    low, high = values = [123456789012345678, 123456789012345679]
    stored = holding("n", values, mapping)
    assert passing(stored, f"n={low}") == passing(stored, f"n<{high}") == passing(stored, f"n!={high}") == [low]
    assert passing(stored, f"n>{low}") == passing(stored, f"n>={high}") == [high]
    counts = {"n": {str(low): 1, str(high): 1}}
    facets = Facets(stored, ["n"], EVERYTHING["query"])
    assert facets.read(stored.cluster.search(stored.name, facets.request())) == counts


@pytest.mark.parametrize("values", [[9, 1500, "TBD"], ["TBD", 9.0, 1500], ["9", "1,500.00", "TBD"]])
def test_a_word_among_numbers(holding, values):
    stored, (cheap, dear) = holding("price", values), (value for value in values if value != "TBD")
    assert passing(stored, "price>200") == [dear]
    assert passing(stored, "price<=200") == passing(stored, "price=9") == [cheap]
    assert passing(stored, "price=TBD") == ["TBD"]


def test_each_index_behind_a_name_is_asked_in_its_own_way(holding):
    holding("price", ["9", "1500"], suffix="-text")
    stored = holding("price", [1600, 8], {"type": "integer"}, suffix="-number")
    assert passing(stored, "price>200") == [1600, "1500"]


def test_more_doubtful_records_than_one_page(holding):
    stored = holding("taken", ["2019-07-04T08:30:00+09:00"] * 1100 + ["2019-07-03T23:30:00"])
    assert passing(stored, "taken=2019-07-03") == ["2019-07-03T23:30:00"]
    assert len(passing(stored, "taken=2019-07-04")) == 1100


@pytest.mark.parametrize(
    ("values", "mapping", "text", "cause"),
    [
        (["01/02/2024"], None, "x=2024-01", "holds '01/02/2024', which can be read in two ways"),
        (["1,500"], None, "x>200", "holds '1,500', which can be read in two ways"),
        (["$9", "$1500"], None, "x>200", "holds text such as"),
        ([9], None, "x>cheap", "'cheap' is not one"),
        (["2024-01-01"], {"type": "date"}, "x=1/2/2024", "can be read in two ways"),
        (["2024-01-01"], {"type": "date"}, "x>spring", "is not a date"),
        (["9"], {"type": "text"}, "x>200", "mapped as text"),
        ([{"y": 1}], {"type": "nested"}, "x.y=1", "nested field"),
    ],
)
def test_what_cannot_be_answered_is_refused(holding, values, mapping, text, cause):
    with pytest.raises(UsageError, match=cause):
        passing(holding("x", values, mapping), text)


def test_codes_are_matched_exactly(holding):
    stored = holding("x", ["007", "7", "7.0", "2019", "2019-B"])
    assert [passing(stored, f"x={value}") for value in ("007", "7", "2019")] == [["007"], ["7"], ["2019"]]


def test_text_is_compared_where_the_cluster_refuses_ranges_over_it(holding, cluster):
    def refuse(request):
        cause = "[range] queries on [text] or [keyword] fields cannot be executed when 'search.allow_expensive_queries'"
        error = {"type": "exception", "reason": f"{cause} is set to false."}
        return Reply.json(400, {"error": error | {"root_cause": [error]}}) if b'"range"' in request.body else None

    values = ["2019-06-30T23:00:00", "2019-07-01", "2019-07-10 08:00", "7/31/19", "2019-08-01", "unknown"]
    stored = holding("x", values)
    with FaultProxy(cluster.url, intercept=refuse) as proxy:
        strict = StoredIndex(Cluster(ConnectionOptions(proxy.url)), stored.name, stored.mappings, frozenset(), {})
        assert passing(strict, "x=2019-07") == values[1:4]
        assert passing(strict, "x>=2019-07-10") == values[2:5]
        assert passing(strict, "x>t") == ["unknown"]


def test_a_gist_facet_filters_to_the_records_that_it_counted(photos, fast, sample, tmp_path):
    rows = [{"id": name, "image": sample / "cat.jpg", "taken": "7/14/19"} for name in ("people", "person", "cat")]
    photos.ingest(manifest(tmp_path / "m.jsonl", rows), fast)
    for row in rows:
        change = {"doc": {"semfeat": {"gist_labels": [row["id"]]}}}
        photos.cluster.request("POST", path(photos.name, "_update", row["id"]), change, {"refresh": True})
    assert photos.search(Query(facets="gist")).facets == {"gist": {"people": 1, "person": 1, "cat": 1}}
    for value, expected in {"people": "people", "People": "people", "person": "person", "Cats": "cat"}.items():
        assert [hit.id for hit in photos.search(Query(filters=[f"gist={value}", "taken=2019-07"]))] == [expected]
