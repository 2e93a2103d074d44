"""Pages' names, and which lists are objectives."""

import pytest

from linkify.formats.openstax import book as builder
from linkify.formats.openstax import pages
from tests.formats.openstax_books import book, exercise, module, read, read_real, resources, zipped

AIMS = "<para>You will be able to</para><list><item>Count</item></list>"


def translated(language, modules, slug="sums"):
    said = f"<md:language>{language}</md:language><md:slug>"
    return {name: xml.replace("<md:slug>", said) for name, xml in book(modules, slug=slug).items()}


def objectives(catalog):
    return [concept.label for concept in catalog.concepts if concept.vocabulary.endswith("-objectives")]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Brønsted-Lowry Acids", "bronsted-lowry-acids"),
        ("Ørsted’s Æther, Gauß", "orsteds-aether-gauss"),
        ("Układy jednostek", "uklady-jednostek"),
        ("α,β-Unsaturated Ketones and Δθ", "a-b-unsaturated-ketones-and-dth"),
        ("AP® Angles of 1,000°", "ap-r-angles-of-1000deg"),
    ],
)
def test_a_page_is_named_in_ascii(title, name):
    assert resources(read(book({"m1": module(title)})))["m1"].url.endswith(f"/pages/1-1-{name}")


def test_keys_keep_the_letters_that_page_names_lose():
    catalog = read(book({"m1": module("Acids", objectives=["Define Brønsted α"])}))
    assert "m1-define-brønsted-α" in [concept.key for concept in catalog.concepts]


@pytest.mark.parametrize(
    ("language", "kind", "name"),
    [
        ("pl", "review-problems", "zadania"),
        ("pl-PL", "review-conceptual-questions", "pytania"),
        ("es", "review-exercises", "ejercicios-de-repaso"),
        ("fr", "review-problems", "own-title"),
        ("en", "review-problems", "problems"),
        ("en", "ap-test-prep", "test-prep-for-ap-r-courses"),
    ],
)
def test_a_set_of_exercises_is_on_the_page_that_the_site_names(language, kind, name):
    content = f'<section class="{kind}"><title>Own Title</title>{exercise("e", "x")}</section>'
    catalog = read(translated(language, {"m1": module("A", content)}, "sums-ap-courses"))
    assert resources(catalog)["m1#e"].url.endswith(f"/pages/1-{name}#e")


def test_a_url_stored_earlier_still_works_once_it_is_corrected(api, tmp_path, monkeypatch):
    content = f'<section class="review-problems">{exercise("e", "x")}</section>'
    path = tmp_path / "book.zip"
    path.write_bytes(zipped(translated("pl", {"m1": module("Brønsted", content)})).getvalue())
    site = "https://openstax.org/books/sums/pages/"
    moves = {"1-1-br%C3%B8nsted": "1-1-bronsted", "1-problems#e": "1-zadania#e"}
    with monkeypatch.context() as earlier:
        earlier.setattr(pages, "_ASCII", {})
        earlier.setattr(builder, "gathered_on", lambda *_: "problems")
        api.admin.import_file(path)
    ids = {old: next(iter(api.admin.resources.list(url=site + old))).id for old in moves}
    api.admin.import_file(path)
    for old, new in moves.items():
        for name in (old, new):
            found = api.admin.resources.list(url=site + name)
            assert [(one.id, one.url) for one in found] == [(ids[old], site + new)]


@pytest.mark.parametrize("chosen", ["cálculo-1", "ca\u0301lculo-1", "calculo-1"])
def test_a_book_is_chosen_by_its_accented_slug(api, tmp_path, chosen):
    files = book({"m1": module("Uno")}, slug="cálculo-1") | book({"m2": module("Dos")}, slug="cálculo-2")
    (tmp_path / "books.zip").write_bytes(zipped(files).getvalue())
    api.admin.import_file(tmp_path / "books.zip", book=chosen)
    assert [one.label for one in api.admin.concepts.list(vocabulary="calculo-1-sections")] == ["Uno"]


@pytest.mark.parametrize("title", ["Learning objectives", "Objetivos de aprendizaje", "Cele dydaktyczne:"])
def test_objectives_are_found_by_their_heading_but_not_in_a_preface(title):
    content = f"<section><title>{title}</title>{AIMS}</section>"
    content += f"<section><title>Steps</title>{AIMS.replace('Count', 'Go')}</section>"
    assert objectives(read(book({"m1": module("A", content)}))) == ["Count"]
    assert objectives(read(book({"m1": module("Preface", content)}))) == []


@pytest.mark.parametrize(
    ("lead", "found"), [("", []), ("Chapter Outline", []), ("You will learn to", ["Count"])]
)
def test_an_outline_of_the_chapter_holds_no_objectives(lead, found):
    opening = module("Introduction", kind="introduction", objectives=["Count"])
    opening = opening.replace("<md:abstract>", f"<md:abstract><para>{lead}</para>")
    assert objectives(read(book({"m0": opening}))) == found


def test_real_books_have_their_objectives_and_pages(data):
    assert "Chemistry in Context" not in objectives(read_real(data, "first-chapters/chemistry"))
    assert len(objectives(read_real(data, "first-chapters/python"))) == 16
    for folder, page in (("fizyka", "1-zadania"), ("calculo", "1-ejercicios-de-repaso")):
        assert any(
            f"/pages/{page}#" in row.url for row in read_real(data, f"first-chapters/{folder}").resources
        )
