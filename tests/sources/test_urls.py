import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.sources.ids import picture_id, without_secrets
from semfeat_os.sources.locations import Locator


def id_of(url):
    return picture_id(Locator.trusted().picture(url))


@pytest.mark.parametrize(
    "url",
    [
        "https://h/a?X-Amz-Credential={0}&X-Amz-Date={0}&X-Amz-Signature={0}&X-Amz-Security-Token={0}",
        "https://h/a?AWSAccessKeyId=k&Expires={0}&Signature={0}",
        "https://h/a?sv=1&se={0}&sp=r&sig={0}",
        "https://h/a?Expires={0}&Signature={0}&Key-Pair-Id=k",
        "https://h/a.jpg?token={0}&expires={0}",
        "https://h/v0/b/bucket/o/a?token={0}",
        "https://h/a?pwd={0}&sessionid={0}&PHPSESSID={0}&access_token={0}&api_key={0}&subscription-key={0}",
        "https://ann:{0}@h/a;jsessionid={0}",
    ],
)
def test_credentials_leave_no_trace_in_the_id(url):
    assert id_of(url.format("one")) == id_of(url.format("two")) == without_secrets(url.format("one"))
    assert "one" not in id_of(url.format("one"))


@pytest.mark.parametrize(
    "query",
    [
        "token={}",
        "key={}",
        "sig={}",
        "code={0}{0}{0}{0}",
        "si={}&api_key=k",
        "url=https%3A%2F%2Fi%2Fa%3Fpwd%3Dx%26token%3D{}",
    ],
)
def test_what_may_name_the_picture_keeps_ids_apart_and_is_not_shown(query):
    cat, rocket = (f"https://h/img?{query.format(name)}" for name in ("tibbles", "rocket"))
    assert id_of(cat) != id_of(rocket)
    assert "tibbles" not in id_of(cat) + without_secrets(cat)


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from(["a=1", "key=a.jpg", "key=S", "pwd=S", "expires=1", "", "u=http://h/?sig=S", "%"])))
def test_cleaning_hides_every_secret_and_is_done_after_one_go(parts):
    location = without_secrets("https://h/a?" + "&".join(parts))
    assert "S" not in location
    assert without_secrets(location).rstrip("?") == location.rstrip("?")


def test_a_failure_is_not_retried_at_what_is_left_of_its_url(write, read):
    row = {"semfeat_error": "gone", "id": id_of("https://h/img?token=cat"), "image": "https://h/img"}
    records, [failure] = read(write("failed.jsonl", json.dumps(row)))
    assert (records, "ingest its source again" in failure.cause) == ([], True)
