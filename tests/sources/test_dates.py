import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.sources.dates import date_readings, periods

seeded = settings(derandomize=True, database=None, deadline=None)


@pytest.fixture(params=["csv", "jsonl", "parquet"])
def taken(request, folder, write, read):
    def taken(*values):
        rows = [{"image": f"{number}.jpg", "taken": value} for number, value in enumerate(values)]
        pq.write_table(pa.Table.from_pylist(rows), folder / "m.parquet")
        write("m.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        write("m.csv", "image;taken\n" + "".join("{image};{taken}\n".format(**row) for row in rows))
        return [record.fields["taken"] for record in read(folder / f"m.{request.param}")[0]]

    return taken


def test_ordinary_spellings_of_taken(taken, caplog):
    spellings = {
        "2/1/24": "2024-02-01",
        "1/31/24": "2024-01-31",
        "7/4/35": "1935-07-04",
        "2019-07-04 12:00:00": "2019-07-04T12:00:00",
        "2019:07:04 08:30:00 +0900": "2019-07-04T08:30:00+09:00",
        "Thu, 04 Jul 2019 08:30:00 GMT": "2019-07-04T08:30:00Z",
        "July 4th, 2019 1:05 PM": "2019-07-04T13:05:00",
        "20190704": "2019-07-04",
        "July 1965": "1965-07",
        "1965": "1965",
    }
    assert taken(*spellings) == list(spellings.values())
    assert taken(20190704, 1965, 1562241600) == ["2019-07-04", "1965", "2019-07-04T12:00:00Z"]
    assert not caplog.text


@pytest.mark.parametrize(("value", "cause"), [("1/2/24", "has two readings"), ("last spring", "is no date")])
def test_what_cannot_be_read_is_kept_and_reported(taken, caplog, value, cause):
    assert taken("2019-07-04", value) == ["2019-07-04", value]
    assert f"1 of the values of 'taken' are stored but not indexed, such as '{value}'" in caplog.text
    assert cause in caplog.text


@seeded
@given(
    st.datetimes(datetime(1826, 1, 1), datetime(2099, 1, 1)),
    st.sampled_from(
        ["%Y", "%Y-%m", "%B %Y", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y %I:%M %p", "%d-%b-%Y", "%Y-%m-%d %H:%M:%S.%f"]
    ),
)
def test_a_moment_lies_in_the_period_that_spells_it(moment, spelling):
    start = datetime.strptime(text := moment.strftime(spelling), spelling)
    assert any(period.start == start <= moment < period.end for period in periods(text))


@seeded
@given(st.from_regex(r"\d{1,8}([-/.:+ T]\d{1,4}){0,7}Z?", fullmatch=True))
def test_what_is_read_is_written_so_that_it_reads_the_same(text):
    assert all(date_readings(period.iso)["ymd"].start == period.start for period in periods(text))
