import json
import random

import ir_measures
import pytest

from semfeat_os import Query
from semfeat_os.errors import SourceError
from semfeat_os.evaluation.metrics import measure
from semfeat_os.evaluation.runs import read_qrels, read_queries, trec_lines


@pytest.mark.parametrize("seed", range(20))
def test_measures_equal_trec_eval(seed):
    chance, ids = random.Random(seed), [f"d{number}" for number in range(60)]
    qrels = {f"q{n}": {id_: chance.choice([0, 1, 1, 3]) for id_ in chance.sample(ids, 15)} for n in range(5)}
    run = {query: [(id_, -float(rank)) for rank, id_ in enumerate(chance.sample(ids, 40))] for query in qrels}
    wanted = {"MAP@20": ir_measures.AP @ 20, "P@10": ir_measures.P @ 10, "nDCG@20": ir_measures.nDCG @ 20}

    expected = ir_measures.calc_aggregate(wanted.values(), qrels, {query: dict(hits) for query, hits in run.items()})

    assert measure(run, qrels, 20) == pytest.approx(
        {name: expected[each] for name, each in wanted.items()} | {"queries": 5}
    )


def test_a_query_that_finds_nothing_counts_as_zero():
    assert measure({"a": [("x", 1.0)], "b": []}, {"a": {"x": 1}, "b": {"x": 1}})["MAP@100"] == 0.5


def test_ids_with_spaces_survive_the_trec_format(tmp_path):
    (line,) = trec_lines("q 1", [("/my photos/100%.jpg", 2.5)])
    query, _, id_, *_ = line.split()
    (tmp_path / "qrels").write_text(f"\ufeff{query} 0 {id_} 1\r\n\r\nq2\t0\t/my photos/b.jpg\t2\n")
    assert len(line.split()) == 6
    assert read_qrels(tmp_path / "qrels") == {"q 1": {"/my photos/100%.jpg": 1}, "q2": {"/my photos/b.jpg": 2}}


def test_queries_can_come_from_a_spreadsheet(tmp_path):
    (tmp_path / "q.csv").write_text("My queries\n\nID;Text;Like\n007;red car;\nq2;;0042\n")
    assert read_queries(tmp_path / "q.csv", Query()) == {
        "007": Query("red car", like=[], images=[], cutoff=False, details=False),
        "q2": Query(like=["0042"], images=[], cutoff=False, details=False),
    }


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([{"id": "a"}], "line 1: it has no text"), ([{"id": "a", "text": "x"}] * 2, "line 2: the id a is repeated")],
)
def test_a_bad_query_names_its_line(tmp_path, rows, cause):
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(SourceError, match=cause):
        read_queries(tmp_path / "q.jsonl", Query())


def test_a_bad_judgement_names_its_line(tmp_path):
    (tmp_path / "qrels").write_text("q 0 a 1\nq a\n")
    with pytest.raises(SourceError, match="line 2"):
        read_qrels(tmp_path / "qrels")
