import csv
from collections import Counter

import pytest

from linkify import limits
from linkify.formats.catalog import concept_path
from linkify.names.urls import normalise_url
from tests.formats.openstax_books import book, exercise, module, read, read_real, resources, targets

PAGES = "https://openstax.org/books/sums/pages/"
ADDING = module(
    "Ann’s Adding &amp; More",
    '<para>Adding joins heaps.</para><section><title>Add Small Numbers</title><example id="ex">'
    f"<title>How to Add Small Numbers</title>{exercise('worked', 'Add 1 and 1.')}</example>"
    f'<note class="try">{exercise("try", "Add 1 and 2.")}</note></section>'
    '<section class="section-exercises"><section class="practice-perfect">'
    "<para><emphasis>Add small numbers</emphasis></para>"
    f'<para id="i1">In the following exercises, add.</para>{exercise("a", "2+2")}{exercise("b", "2+3")}'
    '<para id="i2"><emphasis effect="bold">Add the Large Number</emphasis><newline/>Find the sum.</para>'
    f"{exercise('c', '200+300')}<para><emphasis>Mixed Practice</emphasis></para>{exercise('d', '2+300')}"
    "</section></section>",
    objectives=["Add small numbers", "Add large numbers"],
    glossary=[("sum", "what adding gives")],
)
MISSED = 'Add 4 and 4.<newline/>If you missed this problem, review <link document="m1" target-id="ex"/>.'
DOUBLING = module(
    "Doubling",
    f'<note class="be-prepared">{exercise("ready", MISSED)}</note><para>Doubling adds a twin.</para>'
    '<section class="review-exercises"><section><title><link document="m1">Add small numbers</link></title>'
    f"{exercise('loose', '1+9')}<para><emphasis>Add Large Numbers</emphasis></para>{exercise('a', '900+1')}"
    f"</section><section><title>1.2 Doubling</title>{exercise('named', 'Double 4.')}</section></section>"
    f'<section class="practice-test">{exercise("test", "Double 5.")}</section>',
    objectives=["Double a number"],
    glossary=[("sum", "twice a half")],
)
MODULES = {
    "p": module("Preface", kind="preface"),
    "m0": module("Introduction", kind="introduction"),
    "m1": ADDING,
    "m2": DOUBLING,
    "z": module("Tables", kind="appendix"),
}
SUMS = book(MODULES, ["p", ("Counting", ["m0", "m1", "m2"]), "z"])


def only(content):
    return resources(read(book({"m1": module("Adding", content)})))


def test_pages_come_in_reading_order_with_their_public_urls():
    catalog = read(SUMS)
    assert catalog.work == "book:sums"
    assert [(r.key, r.kind, r.title, r.url) for r in catalog.resources if r.kind != "exercise"] == [
        ("book:sums", "book", "Sums", "https://openstax.org/details/books/sums"),
        ("p", "preface", "Preface", PAGES + "preface"),
        ("chapter:m0", "chapter", "Chapter 1: Counting", PAGES + "1-introduction#chapter"),
        ("m0", "introduction", "Introduction: Counting", PAGES + "1-introduction"),
        ("m1", "section", "1.1 Ann’s Adding & More", PAGES + "1-1-anns-adding-more"),
        ("m2", "section", "1.2 Doubling", PAGES + "1-2-doubling"),
        ("z", "appendix", "Appendix A: Tables", PAGES + "a-tables"),
    ]
    assert resources(catalog)["m1#a"].url == PAGES + "1-1-anns-adding-more#a"
    assert resources(catalog)["m2#a"].url == PAGES + "1-review-exercises#a"


SQUARE = "<m:math><m:msup><m:mi>x</m:mi><m:mn>2</m:mn></m:msup></m:math>"


@pytest.mark.parametrize(
    ("heading", "objective", "instruction"),
    [
        (f"<emphasis>Find</emphasis> {SQUARE} <emphasis>by Tiles</emphasis>", f"Find {SQUARE} by tiles", ""),
        (f"<emphasis>Find</emphasis> {SQUARE}<newline/>Simplify.", f"Find {SQUARE}", "Simplify.\n"),
        (f"<emphasis>Find</emphasis> {SQUARE} is 4.", "Find", "x^2 is 4.\n"),
    ],
)
def test_maths_in_a_heading_is_no_part_of_the_instruction(heading, objective, instruction):
    content = f'<section class="practice-perfect"><para>{heading}</para>{exercise("a", "2+2")}</section>'
    catalog = read(book({"m1": module("Squares", content, objectives=[objective, "Find roots by tiles"])}))
    assert resources(catalog)["m1#a"].text == instruction + "2+2"
    (wanted, _) = (row.key for row in catalog.concepts if row.vocabulary == "sums-objectives")
    assert targets(catalog, "m1#a", "assesses") == ["sections/m1", f"objectives/{wanted}"]


def test_chapters_are_numbered_through_units():
    outline = [("Low", [("One", ["m1"])]), ("High", [("Two", ["m2"]), ("Empty", [])])]
    catalog = read(book(MODULES, outline))
    assert resources(catalog)["m2"].url == PAGES + "2-1-doubling"
    assert resources(catalog)["unit:m2"].url == PAGES + "2-1-doubling#unit"
    assert targets(catalog, "chapter:m2", "part_of") == ["unit:m2"]
    assert targets(catalog, "unit:m2", "part_of") == ["book:sums"]


def test_a_new_edition_keeps_keys_and_uris():
    changed = MODULES | {"n": module("New"), "m1": ADDING.replace("<item>", "<item>Count</item><item>", 1)}
    old = read(SUMS)
    outline = ["p", ("New", ["n"]), ("Renamed", ["m0", "m1", "m2"]), "z"]
    new = read(book(changed, outline, "sums-2e"), prefix="sums")
    assert new.work == old.work
    assert resources(old).keys() < resources(new).keys()
    assert {(c.vocabulary, c.key, c.uri) for c in old.concepts} < {
        (c.vocabulary, c.key, c.uri) for c in new.concepts
    }


def test_a_section_teaches_its_concepts_and_holds_no_exercise():
    catalog = read(SUMS)
    assert targets(catalog, "m1", "teaches") == [
        "sections/m1",
        "objectives/m1-add-small-numbers",
        "objectives/m1-add-large-numbers",
        "glossary/m1-sum",
    ]
    assert targets(catalog, "/concepts/sums-objectives/m1-add-small-numbers", "part_of") == ["sections/m1"]
    assert resources(catalog)["m1"].text == "Adding joins heaps.\nAdd Small Numbers\nsum what adding gives"
    assert len({concept.uri for concept in catalog.concepts if concept.label == "sum"}) == 2


@pytest.mark.parametrize(
    ("key", "parent", "assessed"),
    [
        ("m1#worked", "m1", ["sections/m1", "objectives/m1-add-small-numbers"]),
        ("m1#b", "m1", ["sections/m1", "objectives/m1-add-small-numbers"]),
        ("m1#c", "m1", ["sections/m1", "objectives/m1-add-large-numbers"]),
        ("m1#d", "m1", ["sections/m1"]),
        ("m2#ready", "m2", ["sections/m1", "objectives/m1-add-small-numbers"]),
        ("m2#loose", "m1", ["sections/m1"]),
        ("m2#a", "m1", ["sections/m1", "objectives/m1-add-large-numbers"]),
        ("m2#named", "m2", ["sections/m2"]),
        ("m2#test", "chapter:m0", []),
    ],
)
def test_an_exercise_assesses_what_the_book_says(key, parent, assessed):
    catalog = read(SUMS)
    assert (targets(catalog, key, "part_of"), targets(catalog, key, "assesses")) == ([parent], assessed)


def test_be_prepared_gives_prerequisites():
    catalog = read(SUMS)
    assert targets(catalog, "m2", "requires") == ["sections/m1", "objectives/m1-add-small-numbers"]
    assert targets(catalog, "/concepts/sums-sections/m1", "prerequisite_of") == ["sections/m2"]
    needed = "/concepts/sums-objectives/m1-add-small-numbers"
    assert targets(catalog, needed, "prerequisite_of") == ["objectives/m2-double-a-number"]
    assert resources(catalog)["m2#ready"].text == "Add 4 and 4."


def test_a_reference_to_an_earlier_section_is_a_prerequisite_and_one_ahead_is_not():
    def see(key):
        return f'See <link document="{key}"/>.'

    problems = f'<section class="problems-exercises">{exercise("p", see("m2"))}</section>'
    pages = {
        "m1": module("Force", f"<para>{see('m3')}</para>"),
        "m2": module("Mass", "<para>Mass.</para>"),
        "m3": module("Work", f"<para>{see('m1')}</para>{problems}"),
    }
    catalog = read(book(pages))
    required = [targets(catalog, key, "requires") for key in ("m1", "m3", "m3#p")]
    assert required == [[], ["sections/m1"], ["sections/m2"]]
    assert targets(catalog, "/concepts/sums-sections/m1", "prerequisite_of") == ["sections/m3"]


def test_references_to_another_book_are_noted_and_left_out():
    catalog = read(book({"m2": DOUBLING}))
    assert targets(catalog, "m2", "requires") == []
    assert "other books" in catalog.notes[0]


def test_exercises_keep_their_instruction_and_share_its_group():
    rows = resources(read(SUMS))
    assert [rows[f"m1#{id}"].text for id in "acd"] == [
        "In the following exercises, add.\n2+2",
        "Find the sum.\n200+300",
        "2+300",
    ]
    assert rows["m1#a"].title == "Add: 2+2"
    group = {id: rows[f"m1#{id}"].details.get("group") for id in ("a", "b", "c", "d", "worked", "try")}
    assert group["a"] == group["b"] != group["c"] != group["worked"] == group["try"] != group["d"]


def test_an_instruction_for_the_next_two_exercises_ends_there():
    three = "".join(exercise(id, id) for id in "abc")
    rows = only(f'<section class="practice"><para>The next two exercises use a die.</para>{three}</section>')
    assert ["die" in rows[f"m1#{id}"].text for id in "abc"] == [True, True, False]


def test_without_placement_nothing_says_where_an_exercise_belongs():
    catalog = read(SUMS, placement=False)
    assert not [link for link in catalog.links if "#" in link.source]
    for row in catalog.resources:
        if row.kind == "exercise":
            said = f"{row.title} {row.text} {row.markup} {row.details}".lower()
            assert not any(word in said for word in ("small", "large", "adding", "doubling", "m1", "m2"))
    hint = exercise("a", 'See <link document="m1">Adding</link>.')
    assert (
        resources(read(book({"m1": module("Adding", hint)}), placement=False))["m1#a"].text == "See the text."
    )


def test_repeated_and_missing_ids_still_give_distinct_keys_and_urls():
    twice = f'<section class="problems-exercises">{exercise("e", "x") * 2}{exercise("", "y")}</section>'
    catalog = read(book({"m1": module("A", twice), "m2": module("B", twice)}))
    rows = [row for row in catalog.resources if row.kind == "exercise"]
    assert len({row.key for row in rows}) == len({normalise_url(row.url) for row in rows}) == 6
    assert resources(catalog)["m2#e"].url == PAGES + "1-problems-exercises?key=m2%23e#e"


def test_objectives_of_other_books_are_found():
    aims = "<list><item>{}</item></list>"
    intro = module(
        "Intro", f'<note class="chapter-objectives">{aims.format("Count")}</note>', kind="introduction"
    )
    long = "Say at length what is meant by the words that begin this aim and its "
    items = aims.format(f"{long}twin</item><item>{long}cousin")
    catalog = read(
        book({"m0": intro, "m1": module("A", f'<section class="learning-objectives">{items}</section>')})
    )
    assert targets(catalog, "chapter:m0", "teaches") == ["objectives/m0-count"]
    assert len({c.key for c in catalog.concepts if c.vocabulary == "sums-objectives"}) == 3


def test_an_exercise_gets_the_loose_figure_it_names_but_none_of_the_lesson():
    figure = (
        '<figure id="{0}"><media alt="A {0}"><image src="x.png"/></media><caption>Big {0}.</caption></figure>'
    )
    question = exercise("a", 'Weigh <link target-id="cat"/> and <link target-id="dog"/>.')
    rows = only(f'{figure.format("dog")}<section class="problems">{question}{figure.format("cat")}</section>')
    assert rows["m1#a"].text == "Weigh the figure and the figure.\n[A cat]\nBig cat."
    assert rows["m1"].text == "[A dog]\nBig dog."


def test_an_exercise_kept_in_the_exercise_bank_is_noted():
    catalog = read(book({"m1": module("A", exercise("a", '<link class="os-embed" url="#exercise/7"/>'))}))
    assert resources(catalog)["m1#a"].title == "Exercise"
    assert "exercise bank: 1" in catalog.notes[0]


def test_markup_passes_on_nothing_that_could_run():
    problem = (
        '&lt;script&gt;<script onload="x">y</script><link url="javascript:x">z</link><media alt="&lt;img&gt;"/>'
        '<m:math onclick="x"><m:mi href="x" width="&quot;&gt;" mathvariant="bold">&lt;</m:mi></m:math>'
    )
    assert only(exercise("a", problem))["m1#a"].markup == (
        '<p>&lt;script&gt;yz <i>[&lt;img&gt;]</i> <math><mi mathvariant="bold">&lt;</mi></math></p>'
    )


def test_an_overlong_text_is_cut_and_noted():
    catalog = read(book({"m1": module("A", f"<para>{'word ' * limits.TEXT_LENGTH}</para>")}))
    assert len(resources(catalog)["m1"].text) == limits.TEXT_LENGTH
    assert "cut" in catalog.notes[0]


def real(data, slug):
    catalog = read_real(data, slug)
    nodes = [row.key for row in catalog.resources] + [
        concept_path(c.vocabulary, c.key) for c in catalog.concepts
    ]
    assert len(set(nodes)) == len(nodes)
    assert {end for link in catalog.links for end in (link.source, link.target)} == set(nodes)
    assert len({normalise_url(row.url) for row in catalog.resources}) == len(catalog.resources)
    assert len({concept.uri for concept in catalog.concepts}) == len(catalog.concepts)
    counts = Counter(concept.vocabulary.removeprefix(f"{slug}-") for concept in catalog.concepts)
    return catalog, counts + Counter(row.kind for row in catalog.resources if row.kind == "exercise")


def test_college_physics_agrees_with_the_authors_placement(data):
    catalog, counts = real(data, "college-physics-2e")
    assert counts == {"sections": 244, "objectives": 660, "glossary": 938, "exercise": 3867}
    with (data / "algorithms/physics/truth.csv").open() as file:
        truth = {(row["resource"], row["concept"]) for row in csv.DictReader(file)}
    assessed = (link for link in catalog.links if link.relation == "assesses")
    assert truth <= {(link.source, link.target.rpartition("/")[2]) for link in assessed}


def test_elementary_algebra_has_its_objectives_and_prerequisites(data):
    catalog, counts = real(data, "elementary-algebra-2e")
    assert counts == {"sections": 71, "objectives": 241, "glossary": 144, "exercise": 9406}
    # 150 from "Be Prepared" notes, and four from other references.
    assert sum(link.relation == "requires" and "-sections/" in link.target for link in catalog.links) == 154
    practice = {row.key for row in catalog.resources if row.details.get("type") == "section-exercises"}
    assert sum(link.source in practice and "-objectives/" in link.target for link in catalog.links) >= 3661
