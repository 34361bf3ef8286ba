import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.encoders.checkpoints import PRESETS
from semfeat_os.errors import FormatError, SourceError
from semfeat_os.themes.importing import read_thesaurus
from semfeat_os.themes.safety import sensitive_themes
from semfeat_os.themes.thesaurus import Term, Thesaurus, builtin_thesaurus

TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:x:> .
:scheme a skos:ConceptScheme; skos:prefLabel "House" .
:a skos:prefLabel "Animals"@en, "Tiere"@de; skos:narrower :d .
:d skos:prefLabel "Dogs"@en-GB; skos:altLabel "Hounds"@en, "Köter"@de; skos:definition "Pets that bark" .
:c skos:prefLabel "Cafés"; skos:broader :elsewhere ."""
FILES = {
    "house.ttl": TURTLE.encode(),
    "house.csv": "Name,Broader,Synonyms,Definition\nDogs,animals,Hounds,It barks\nAnimals,,,\nCafés,,,\n".encode(),
    "excel.csv": "name;broader;synonyms\r\nDogs;Animals;Hounds\r\nCafés;;\r\n".encode("cp1252"),
    "table.txt": "name\tbroader\tsynonyms\nDogs\tAnimals\tHounds\nCafés\t\t\n".encode("utf-16"),
    "lightroom.txt": "[Animals]\r\n\tDogs\r\n\t\t{Hounds}\r\n\r\nCafés\r\n".encode("utf-8-sig"),
}


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_thesaurus(folder / name)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_hierarchy(tmp_path, name):
    thesaurus = read(tmp_path, name, FILES[name])
    assert sorted(thesaurus.names) == ["Animals", "Cafés", "Dogs"]
    assert thesaurus.lineage(thesaurus.find("hound")) == ["Animals", "Dogs"]
    assert Thesaurus.from_bytes(thesaurus.to_bytes(), "it").terms == thesaurus.terms


def test_terms_keep_their_ids_and_namesakes_stay_apart(tmp_path):
    rows = "id,name,broader\nK1,Birds,\nK2,Machines,\nK3,Crane,K1\nK4,Crane,Machines\n"
    thesaurus = read(tmp_path, "ids.csv", rows)
    assert thesaurus.names == ["Birds", "Machines", "Crane (Birds)", "Crane (Machines)"]
    assert thesaurus.find("K4") == 3


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("circle.csv", "name,broader\nA,B\nB,A\n", "broader than itself"),
        ("twice.csv", "id,name\n1,A\n1,B\n", "line 3: 'A' already has the id"),
        ("columns.csv", "keyword,parent\nA,B\n", "name"),
        ("empty.txt", "\n", "has 0 terms"),
        ("orphan.txt", "{Hounds}\n", "line 1: the synonym"),
        ("cut.rdf", "<rdf:RDF", "cannot be read as SKOS"),
        ("list.pdf", "A", "not a thesaurus"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(SourceError, match=cause):
        read(tmp_path, name, content)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 3), st.text("abA{}[] .", max_size=4)), max_size=12))
def test_any_indented_list_gives_distinct_names_or_a_clear_error(tmp_path_factory, lines):
    text = "".join("\t" * depth + f"{name}\n" for depth, name in lines)
    try:
        thesaurus = read(tmp_path_factory.getbasetemp(), "any.txt", text)
    except SourceError as error:
        assert "any.txt" in str(error)
    else:
        assert len({name.lower() for name in thesaurus.names}) == len(thesaurus.terms)
        assert all(thesaurus.lineage(at)[-1] == name for at, name in enumerate(thesaurus.names))


def test_a_later_format_is_refused():
    with pytest.raises(FormatError, match="later release"):
        Thesaurus.from_bytes(b'{"format": 2}', "It")


def test_the_published_iptc_topics_are_read_whole(shared_data):
    thesaurus = read_thesaurus(shared_data / "thesaurus" / "iptc-media-topics.rdf")
    at = thesaurus.find("http://cv.iptc.org/newscodes/mediatopic/20000419")
    assert (len(thesaurus.terms), thesaurus.lineage(at)) == (1153, ["environment", "climate change", "global warming"])


@pytest.mark.parametrize("preset", PRESETS)
def test_the_shipped_embeddings_are_those_of_the_list(preset):
    thesaurus = builtin_thesaurus(preset)
    assert len(thesaurus.embeddings) == len(set(thesaurus.names)) > 300


def test_the_shipped_embeddings_are_in_the_order_of_the_list(models):
    from semfeat_os.themes.embedding import embedded

    whole = builtin_thesaurus("fast")
    last = Thesaurus([Term("x", whole.terms[-1].name, definition=whole.terms[-1].definition)])
    vector = embedded(last, models.named("fast").encode_texts, lambda *_: None).embeddings[0]
    assert np.argmax(whole.embeddings @ vector) == len(whole.terms) - 1


def test_guesses_at_who_someone_is_are_sensitive():
    guesses = ["Crime", "Muslims", "Mental illness", "Black people", "Italians", "Refugees", "Homeless", "Obesity"]
    plain = ["Animals", "Children", "People", "Women", "Cyclists", "Weddings"]
    terms = [*(Term(name, name) for name in guesses + plain), Term("below", "Hoodies", ("Crime",))]
    assert sensitive_themes(Thesaurus(terms)) == [True] * len(guesses) + [False] * len(plain) + [True]
