import json

from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.cluster.verbatim import spliced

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
