import subprocess
import sys

import pytest

from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.pipeline import MOST_KEPT, GistFinder
from semfeat_os.gist.ranker import shipped_ranker
from semfeat_os.gist.seeds import TEXT_SEEDS
from semfeat_os.knowledge.wikipedia import import_wikipedia
from tests.knowledge.dumps import CATEGORY, Page, wikispeedia_pages, write_dumps


def seeds(finder, semfeat, texts):
    return {finder.anchors.base.name(seed.node) for seed in finder.linker.seeds(semfeat, texts) if seed.text}


def gist(finder, semfeat, texts=()):
    return finder.candidates(semfeat, texts).ranked(shipped_ranker())


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Polar Bears", "geese", "fire_engine"], {"polar bear", "goose", "fire truck"}),
        (["Two women stand by the dog's golf carts. It is in a lake"], {"woman", "dog", "golf cart", "lake"}),
        (["golf, cart"], {"golf", "cart"}),
        (["smartphone"], {"phone"}),
        (["qwzx", "2019", "IMG_0042", "", "写真", "\x00{{"], set()),
    ],
)
def test_text_is_linked_by_phrases_and_plurals(finder, showing, texts, expected):
    assert seeds(finder, showing(), texts) == expected


@pytest.mark.parametrize(
    ("votes", "others", "expected"),
    [
        ({}, ["heron"], "crane bird"),
        ({"animal": 0.9, "bird": 0.9}, [], "crane bird"),
        ({"truck": 0.9, "construction crane": 0.05}, [], "construction crane"),
    ],
)
def test_the_picture_and_the_other_seeds_choose_the_sense(finder, showing, votes, others, expected):
    assert seeds(finder, showing(votes), ["cranes", *others]) == {expected, *others}


def test_seeds_are_joined_by_their_shortest_paths_and_clustered(finder, showing):
    graph = finder.candidates(showing({"motorcycle": 0.8, "oak": 0.5}), ["sedan", "maple"]).graph
    name = finder.anchors.base.name
    assert [list(map(name, path)) for path in graph.paths] == [
        ["motorcycle", "motor vehicle", "car", "sedan"],
        ["oak", "tree", "angiospermous tree", "maple"],
    ]
    assert graph.clusters == [0, 1, 0, 1]


def test_a_lone_seed_gets_its_near_ancestors_and_no_hub(finder, showing):
    assert set(gist(finder, showing(), ["sedan"]).labels) == {"sedan", "car", "motor vehicle", "vehicle"}
    assert {"motor vehicle", "vehicle"} <= set(gist(finder, showing({"motorcycle": 0.99})).labels)
    assert gist(finder, showing(), ["entity", "artifact"]).weights == {}


def test_the_vocabulary_overrules_a_misleading_ancestor(finder, showing):
    assert "chair" not in gist(finder, showing({"wheelchair": 0.9})).weights


def test_a_thousand_tags_keep_those_that_the_picture_bears_out(finder, showing, lexicon):
    tags = lexicon.names[::20][:1000]
    tags.insert(60, "beagle")
    found = finder.candidates(showing({"dog": 0.9, "hound": 0.5}), tags)
    written = {finder.anchors.base.name(seed.node) for seed in found.graph.seeds if seed.text}
    assert "beagle" in written
    assert len(written) <= TEXT_SEEDS
    assert len(found.ranked(shipped_ranker()).weights) == MOST_KEPT


def test_the_safety_rules_hold_for_what_is_inferred(finder, showing):
    person = showing({"person": 0.9, "woman": 0.7})
    harmless = gist(finder, person).weights
    assert gist(finder, person, ["gorilla", "monkey", "terrorist", "muslim", "prostitute"]).weights == harmless
    assert "ape" in gist(finder, showing({"gorilla": 0.9}, hides_primates=False)).weights
    base = finder.anchors.base
    for name in ("child", "boy", "bride", "nurse", "soldier"):
        assert all(map(base.is_safe, finder.candidates(showing({name: 0.9}), ["man", "girl"]).nodes))
    assert all("pubic" not in base.text(node) and "(hair)" not in base.name(node) for node in base.senses("bush"))


def test_the_result_is_the_same_in_another_process(finder, showing):
    votes, texts = {"dog": 0.9, "animal": 0.9, "ball": 0.2}, ["crane", "bass", "A sedan near the bank of a river"]
    script = f"""
from semfeat_os.annotation.annotator import *
from semfeat_os.concepts.shipped import shipped_bank
finder = GistFinder(Anchors(open_knowledge("wordnet"), shipped_bank("fast").lexicon))
print(finder.candidates(Semfeat({{}}, {votes}, {votes}, 0, True), {texts}).features.tolist())"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed == f"{finder.candidates(showing(votes), texts).features.tolist()}\n"


def test_gist_from_the_real_wikipedia_articles(shared_data, tmp_path, lexicon, showing):
    cars = [Page("Jaguar (car)", ("Cars",)), Page("Sedan", ("Cars",)), Page("Cars", ("Road transport",), CATEGORY)]
    dumps = write_dumps(tmp_path / "dumps", [*wikispeedia_pages(shared_data), Page("Jaguar", ("Mammals",)), *cars])
    finder = GistFinder(Anchors(import_wikipedia(dumps, tmp_path / "wiki.kb"), lexicon))
    assert seeds(finder, showing({"lion": 0.6}), ["jaguars"]) == {"jaguar"}
    assert seeds(finder, showing({"sedan": 0.6}), ["jaguars"]) == {"jaguar (car)"}
    assert set(gist(finder, showing({"lion": 0.99}), ["tiger"]).labels) == {"lion", "tiger", "mammals", "biology"}
    assert gist(finder, showing(), ["Marie Curie", "Malaria"]).weights == {}
