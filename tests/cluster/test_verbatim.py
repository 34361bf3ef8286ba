import json

from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.cluster.verbatim import Place, Verbatim, patched, sources_apart, spliced

KEYS = st.text('ab"\\{},: é', max_size=3) | st.just("ours")
VALUES = st.recursive(
    st.none() | st.integers() | KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.dictionaries(KEYS, VALUES, max_size=4),
    st.sampled_from([None, 0, 2]),
    st.sampled_from([(",", ":"), (" , ", " : ")]),
)
def test_splicing_touches_one_member_alone(source, indent, separators):
    text = json.dumps(source, indent=indent, separators=separators)
    theirs = {key: value for key, value in source.items() if key != "ours"}
    added = spliced(text, "ours", '{"a":1}')
    assert json.loads(added) == theirs | {"ours": {"a": 1}}
    assert json.loads(spliced(text, "ours", None)) == theirs
    if "ours" not in source:
        assert spliced(added, "ours", None) == text


@settings(derandomize=True, max_examples=100, deadline=None)
@given(*[st.dictionaries(KEYS, VALUES | st.booleans(), max_size=4)] * 2)
def test_patching_gives_the_new_source_and_keeps_the_spelling_of_the_rest(old, new):
    text = spliced(json.dumps(old, indent=1), "price", "1.10")
    new |= {"price": 1.1}
    written = patched(Verbatim(Place("", ""), 0, 0, 0, json.loads(text), text), new)
    assert json.dumps(json.loads(written), sort_keys=True) == json.dumps(new, sort_keys=True)
    assert b'"price":1.10' in written


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(KEYS | st.just('"_source":'), st.dictionaries(KEYS | st.just("_source"), VALUES, max_size=3)))
)
def test_sources_are_lifted_out_of_an_answer_as_they_are(items):
    answer, texts = sources_apart(json.dumps({"items": [{"_id": id_, "_source": source} for id_, source in items]}))
    found = [(item["_id"], texts[item["_source"]]) for item in answer["items"]]
    assert found == [(id_, json.dumps(source)) for id_, source in items]
