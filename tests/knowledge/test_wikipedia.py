import gzip

import pytest

from semfeat_os.errors import SourceError
from semfeat_os.knowledge import wikipedia
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.wikipedia import import_wikipedia
from tests.knowledge.dumps import CATEGORY, TALK, Page, wikispeedia_pages, write_dumps

PAGES = [
    Page("Jaguar (band)", ("Music",)),
    Page("Jaguar (car)", ("Cars",), properties=(("wikibase-shortdesc", "British marque"),)),
    Page("Jaguar", ("Cats", "Good articles", "Cat stubs", "No such category"), abstract="A big cat <spotted> & wild."),
    Page("Jaguar (disambiguation)", ("Cats",), properties=(("disambiguation", ""),)),
    Page("Jaguar", ("Cats",), TALK),
    Page("Panthera onca", ("Cats",), redirect="Jaguar"),
    Page("Jag", redirect="Jaguar (car)"),
    Page("Jaguar paw", redirect="Jaguar#Paws"),
    Page("Lost", redirect="No such article"),
    Page("Music", ("Music",)),
    Page("St. Bernard's café", ("Music",)),
    Page("Red meat"),
    Page("Red Meat"),
    Page("Marie Curie", ("Chemists",), abstract="A chemist."),
    Page("Bride", ("People",)),
    Page("Mandrill"),
    Page("Douc", ("Monkeys",)),
    Page("Brazil nut"),
    Page("Nigger toe", redirect="Brazil nut"),
    Page("Coon song", ("Music",)),
    Page("Cats", ("Cats by country", "Main topic classifications"), CATEGORY),
    Page("Chemists", ("People",), CATEGORY),
    Page("Good articles", (), CATEGORY, properties=(("hiddencat", ""),)),
    *(Page(title, (), CATEGORY) for title in ("Music", "Cars", "People", "Monkeys", "Cat stubs", "Cats by country")),
    Page("Main topic classifications", (), CATEGORY),
]


def imported(folder, pages=PAGES, **options):
    return import_wikipedia(write_dumps(folder / "dumps", pages, **options), folder / "out" / "wiki.kb")


def above(base, id_):
    return {base.id(upper) for upper, _ in base.up.of(base.node(id_))}


def senses(base, phrase):
    return [base.id(node) for node in base.senses(phrase)]


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("wiki"))


def test_keeps_only_articles_and_subject_categories(wiki):
    assert above(wiki, "Jaguar") == {"Category:Cats"}
    assert [wiki.id(node) for node, _ in wiki.down.of(wiki.node("Category:Cats"))] == ["Jaguar"]
    for id_ in ("Category:Good articles", "Category:Cat stubs", "Jaguar (disambiguation)", "Panthera onca", "Lost"):
        assert wiki.node(id_) is None


def test_senses_come_from_titles_and_whole_page_redirects(wiki):
    assert senses(wiki, "jaguars") == ["Jaguar", "Jaguar (car)", "Jaguar (band)"]
    assert senses(wiki, "Panthera onca") == ["Jaguar"]
    assert senses(wiki, "music") == ["Music", "Category:Music"]
    assert senses(wiki, "st bernard's cafe") == ["St. Bernard's café"]
    assert senses(wiki, "jaguar paw") == []


def test_names_are_unique_and_have_no_dots(wiki):
    ids = ("Music", "Category:Music", "Category:Cats", "Red meat", "Red Meat", "St. Bernard's café")
    names = [wiki.name(wiki.node(id_)) for id_ in ids]
    assert names == ["music", "music (category)", "cats", "red meat", "red meat #37", "st bernard's café"]


def test_text_is_the_abstract_or_else_the_short_description(wiki, tmp_path):
    assert wiki.text(wiki.node("Jaguar")) == "A big cat <spotted> & wild."
    assert wiki.text(wiki.node("Jaguar (car)")) == "British marque"
    without = imported(tmp_path, abstracts=False)
    assert without.text(without.node("Jaguar")) == ""


def test_safety_goes_by_title_and_category(wiki):
    unsafe = {wiki.id(node) for node in range(len(wiki)) if not wiki.is_safe(node)}
    assert unsafe == {"Marie Curie", "Category:Chemists", "Coon song"}
    assert wiki.lemmas(wiki.node("Brazil nut")) == ["brazil nut"]
    assert wiki.name(wiki.node("Coon song")).startswith("#")
    assert {wiki.id(n) for n in range(len(wiki)) if wiki.is_primate(n)} == {"Mandrill", "Douc", "Category:Monkeys"}


def test_general_and_huge_categories_are_hubs(wiki, tmp_path, monkeypatch):
    assert [wiki.id(n) for n in range(len(wiki)) if wiki.is_hub(n)] == ["Category:Main topic classifications"]
    assert [wiki.id(n) for n in range(len(wiki)) if wiki.is_technical(n)] == ["Category:Cats by country"]
    monkeypatch.setattr(wikipedia, "HUB_MEMBERS", 3)
    strict = imported(tmp_path)
    assert strict.is_hub(strict.node("Category:Music"))


def test_both_schemas_give_the_same_content(wiki, tmp_path):
    assert imported(tmp_path / "old", old_schema=True).identity == wiki.identity
    assert imported(tmp_path / "other", PAGES[1:]).identity != wiki.identity


def test_imports_the_real_articles(shared_data, tmp_path):
    pages = wikispeedia_pages(shared_data)
    base = imported(tmp_path, pages)
    expected = {("Category:" if page.namespace else "") + page.title: page.categories for page in pages}
    assert len(base) == len(expected) > 4598
    for id_, categories in expected.items():
        assert above(base, id_) == {f"Category:{title}" for title in categories}
    assert len({base.name(node) for node in range(len(base))}) == len(base)
    assert [base.name(node) for node in base.ancestors(base.senses("lions")[0], 9)] == [
        "mammals",
        "biology (category)",
        "science (category)",
    ]
    safe = {id_: base.is_safe(base.node(id_)) for id_ in ("Lion", "Bicycle", "Marie Curie", "Malaria", "Islam")}
    assert safe == {"Lion": True, "Bicycle": True, "Marie Curie": False, "Malaria": False, "Islam": False}


@pytest.mark.parametrize("table", ["page.", "redirect", "categorylinks", "linktarget", "page_props", "abstract"])
@pytest.mark.parametrize("gzipped_again", [False, True])
def test_a_cut_off_dump_leaves_the_old_knowledge_base_whole(tmp_path, table, gzipped_again):
    old = imported(tmp_path, PAGES[1:])
    (dump,) = write_dumps(tmp_path / "dumps", PAGES).glob(f"*-{table}*")
    whole = dump.read_bytes()
    dump.write_bytes(gzip.compress(gzip.decompress(whole)[:-100]) if gzipped_again else whole[:-30])
    for target in (old.path, old.path.with_name("new.kb")):
        with pytest.raises(SourceError, match=f"{dump.name} is cut off"):
            import_wikipedia(dump.parent, target)
    assert list(old.path.parent.iterdir()) == [old.path]
    assert KnowledgeBase.open(old.path).identity == old.identity


def test_an_open_knowledge_base_outlives_its_replacement(tmp_path):
    old = imported(tmp_path)
    new = imported(tmp_path, PAGES[1:])
    assert (len(senses(old, "jaguar")), len(senses(new, "jaguar"))) == (3, 2)


def test_an_unusable_folder_names_the_cause(tmp_path):
    out = tmp_path / "wiki.kb"
    with pytest.raises(SourceError, match="is not a folder"):
        import_wikipedia(tmp_path / "absent", out)
    with pytest.raises(SourceError, match="is in any category"):
        imported(tmp_path, [Page("Alone")])
    with pytest.raises(SourceError, match="has no articles"):
        imported(tmp_path, [])
    folder = write_dumps(tmp_path / "dumps", PAGES)
    with pytest.raises(SourceError, match="is a folder"):
        import_wikipedia(folder, tmp_path)
    next(folder.glob("*linktarget*")).unlink()
    with pytest.raises(SourceError, match=r"has no \*-linktarget.sql.gz"):
        import_wikipedia(folder, out)
    (folder / "otherwiki-page.sql").touch()
    with pytest.raises(SourceError, match=r"has both otherwiki-page\.sql and testwiki"):
        import_wikipedia(folder, out)
