import json

import pytest

from semfeat_os import Describer, Query, import_thesaurus
from semfeat_os.cluster.connection import path
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.errors import NotFoundError, UsageError
from semfeat_os.store.catalog import create_index
from semfeat_os.store.index import register
from semfeat_os.store.mapping import new_index
from semfeat_os.store.templates import install_templates
from semfeat_os.themes.ranking import Subject, ThemeFinder
from semfeat_os.themes.safety import sensitive_themes
from semfeat_os.themes.store import thesaurus_files
from semfeat_os.themes.thesaurus import builtin_thesaurus

HOUSE = """id,name,broader,synonyms,definition
K1,Animals,,,
K2,Cats,K1,Felines,
K3,Children,,,
K4,Road use,,,"A car, sedan or motorcycle on a road"
K5,St. Elsewhere,,qwzx,
"""


@pytest.fixture(scope="module")
def themes(finder, showing):
    """The themes of a picture that looks exactly like a concept."""
    bank = shipped_bank("fast")
    ranker = ThemeFinder(builtin_thesaurus("fast"), bank, finder.anchors)

    def find(look, labels, texts=()):
        semfeat = showing(dict.fromkeys(labels, 0.9))
        placed = 0.3 * bank.directions[bank.lexicon.find(look)] if isinstance(look, str) else look
        return {x.name: x for x in ranker.find(Subject(placed, semfeat, texts, finder.linker.seeds(semfeat, texts)))}

    find.vectors = ranker._gatherer.vectors
    return find


@pytest.fixture
def house(tmp_path):
    (tmp_path / "house.csv").write_text(HOUSE)
    name = import_thesaurus(tmp_path / "house.csv")
    yield name
    thesaurus_files()[name].unlink()


def found(photos, **query):
    return {hit.id for hit in photos.search(Query(k=50, **query))}


def test_a_polar_bear_and_melting_ice_lead_to_climate_change(themes):
    icy = 0.25 * themes.vectors[builtin_thesaurus().find("global warming")]
    assert "Climate change" not in themes(icy, ["polar bear", "animal"])
    theme = themes(icy, ["polar bear", "animal"], ["The sea ice is melting earlier every year"])["Climate change"]
    assert theme.broader == ["Environment"] and theme.seeds


def test_a_sensitive_theme_comes_from_text_and_never_from_the_picture(themes):
    thesaurus = builtin_thesaurus("fast")
    sensitive = {thesaurus.names[at]: at for at, each in enumerate(sensitive_themes(thesaurus)) if each}
    assert {"Islam", "Illness", "Theft", "Homelessness", "Old age"} <= sensitive.keys()
    for at in sensitive.values():
        assert not themes(themes.vectors[at], ["man", "person"], ["A man in a street"]).keys() & sensitive.keys()
    assert "Theft" in themes("man", ["man", "person"], ["Thieves got away with stolen goods in the robbery"])


def test_no_animal_theme_comes_from_a_person(themes):
    for theme in themes("terrier", ["man", "person"], ["A young male kid with a beard"]).values():
        assert "Animal life" not in [theme.name, *theme.broader]


def test_themes_are_a_search_a_filter_and_a_facet(tagged_original):
    (hit,) = (hit for hit in tagged_original.search(Query(filters="themes=pets")) if hit.id == "cat")
    assert hit.themes[0].path.endswith(" > Life with cats > Pets > Animal life") and hit.themes[0].seeds
    facet = tagged_original.search(Query(facets="themes")).facets["themes"]
    assert list(facet).index("Animal life") < list(facet).index("Animal life > Pets")
    assert len(found(tagged_original, filters="themes=Animal life > Pets")) == facet["Animal life > Pets"]
    assert "animal life" in next(x for x in tagged_original.search(Query("Animal life")) if x.id == "cat").concepts
    with pytest.raises(NotFoundError, match="no theme 'Petz'"):
        tagged_original.search(Query(filters="themes=Petz"))


def test_house_keywords_label_what_their_concepts_do(tagged, house, objects):
    before = objects(tagged)
    assert tagged.gist.use(house).written == len(before)
    for theme, label in (("Animals", "animal"), ("Children", "child"), ("K2", "cat")):
        assert found(tagged, filters=f"themes={theme}") == found(tagged, filters=f"labels={label}")
    (hit,) = tagged.search(Query(filters="themes=felines"))
    assert [(x.id, x.name, x.broader) for x in hit.themes if x.name == "Cats"] == [("K2", "Cats", ["Animals"])]
    assert "gravel" in found(tagged, text="St. Elsewhere")
    assert {id_: x.get("gist") for id_, x in objects(tagged).items()} == {
        id_: x.get("gist") for id_, x in before.items()
    }
    tagged.gist.use("themes")
    assert objects(tagged) == before


def test_an_index_from_before_themes_gains_their_fields(tagged_original, photos):
    original, cluster = tagged_original.stored(), photos.cluster
    body = new_index(register(cluster, "ingest", original.settings, original.bank), 1)
    for name in ("themes", "theme_labels"):
        del body["mappings"]["properties"]["semfeat"]["properties"][name]
    create_index(cluster, photos.name, body)
    source = cluster.request("GET", path(original.name, "_doc", "cat"))["_source"]
    old = {name: value for name, value in source["semfeat"].items() if not name.startswith("theme")}
    old["stamp"] = [term for term in old["stamp"] if not term.startswith("gist:")]
    cluster.request("PUT", path(photos.name, "_doc", "cat"), source | {"semfeat": old}, {"refresh": True})
    assert found(photos, filters="themes=Pets") == set()
    assert photos.apply().written == 1
    assert found(photos, filters="themes=Pets") == {"cat"}
    assert photos.stored(fresh=True).field("semfeat.themes") == {"type": "rank_features"}


def test_the_templates_take_themes(tagged_original):
    install_templates(tagged_original.stored())
    for params in ({"q": "life with cats"}, {"q": "cat", "themes": ["Animal life"]}):
        body = {"id": "semfeat-search", "params": params}
        hits = tagged_original.cluster.request("POST", path(tagged_original.name, "_search", "template"), body)["hits"]
        assert hits["hits"][0]["_id"] == "cat"
    assert all("Animal life" in hit["_source"]["semfeat"]["theme_labels"] for hit in hits["hits"])


def test_describe_needs_no_picture(tagged_original):
    describer = Describer.from_index(tagged_original)
    themes = describer.describe(caption="Voters queue to cast their ballots for the candidates").themes
    assert next(iter(themes)) == "Elections" and list(themes.values()) == sorted(themes.values(), reverse=True)
    with pytest.raises(UsageError, match="nothing to describe"):
        describer.describe(caption=" ")


@pytest.mark.slow
def test_the_commands_describe_a_text_in_an_imported_thesaurus(semfeat, tmp_path):
    (tmp_path / "house.csv").write_text(HOUSE)
    name = semfeat("gist", "import", tmp_path / "house.csv").stdout.strip()
    asked = ["describe", "--model", "fast", "--knowledge", name, "--tag", "sedan", "--caption", "Stuck on the road"]
    assert next(iter(json.loads(semfeat(*asked, "--json").stdout)["themes"])) == "Road use"
    thesaurus_files()[name].unlink()
