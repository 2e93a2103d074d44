from playwright.sync_api import expect

from tests.api.test_inheritance import ASSESSES, sums
from tests.formats.openstax_books import book, exercise, module, zipped
from tests.web.test_in_a_browser import press_and_wait


def test_an_expert_answers_an_objective_with_an_exception_and_undoes_it(site, people, tmp_path):
    admin = site.admin
    (tmp_path / "sums.zip").write_bytes(sums())
    admin.import_file(tmp_path / "sums.zip", wait=True)
    votes = [("t1", f"m1#{part}", "plus", None) for part in ("a1", "a2", "a3", "s1", "s2")]
    admin.upload(votes, "core", relation="assesses", create=True, wait=True)
    admin.reviews.settle(ASSESSES)
    person = people()
    page = person.accept(admin.actors.invite("lead", expert=True).url)
    page.goto(f"/review?scope={ASSESSES}")
    expect(page.locator("#asked")).to_have_text("1.1 Add")
    expect(page.locator("#card .crumbs")).to_contain_text("1.1 Sums")
    person.check_accessibility()

    page.keyboard.press("w")
    excepted = int(page.locator("[name=exception]:checked").get_attribute("value"))
    page.locator("[name=concept]").check()
    press_and_wait(page, "Enter")
    (answer,) = admin.wholes.answers(ASSESSES)
    assert ([one.key for one in answer.concepts], [one.id for one in answer.excepted]) == (
        ["plus"],
        [excepted],
    )

    press_and_wait(page, "u")
    assert admin.wholes.answers(ASSESSES) == []
    expect(page.locator("#asked")).to_have_text("1.1 Add")
    press_and_wait(page, "b")
    expect(page.locator("[name=exception]:checked")).to_have_value(str(excepted))
    press_and_wait(page, "o")
    expect(page.locator("[name=exception]")).to_have_count(0)
    press_and_wait(page, "o")
    expect(page.locator("#asked")).to_have_text("1.1 Add")


def test_a_wide_formula_is_not_cut_off_by_its_tick(site, people, tmp_path):
    formula = f"<m:math>{'<mn>10</mn><mo>+</mo>' * 6}<mn>100</mn></m:math>"
    problems = "".join(exercise(id, formula) for id in ("a1", "a2"))
    content = f'<section class="section-exercises">{problems}</section>'
    (tmp_path / "sums.zip").write_bytes(zipped(book({"m1": module("Sums", content)})).getvalue())
    site.admin.import_file(tmp_path / "sums.zip", wait=True)
    site.admin.upload(
        [("t1", f"m1#{id}", "plus", None) for id in ("a1", "a2")], "core", create=True, wait=True
    )
    site.admin.reviews.settle("about:core")
    page = people().accept(site.admin.actors.invite("lead", expert=True).url)
    page.goto("/review?scope=about:core")
    assert page.locator(".part > .prose").evaluate_all(
        "all => all.map(one => one.scrollWidth - one.clientWidth)"
    ) == [0, 0]


def test_the_card_shows_codes_and_its_search_lists_the_courses_grade_first(site, people, tmp_path):
    admin, exercise = site.admin, "https://example.org/angle"
    (tmp_path / "maths.csv").write_text("key,label\n5.G.B.3,Angles\n7.G.B.5,Facts about angles\n")
    (tmp_path / "course.csv").write_text(f"url,title\n{exercise},Find x\n")
    admin.import_file(tmp_path / "maths.csv", "maths")
    admin.import_file(tmp_path / "course.csv", collection="course")
    admin.collections.align("course", "maths", "7")
    admin.upload([("t1", exercise, "7.G.B.5", None)], "maths", create=True, wait=True)
    admin.reviews.settle("about:maths")
    page = people().accept(admin.actors.invite("lead", expert=True).url)
    page.goto("/review?scope=about:maths")
    expect(page.locator(".choice").first).to_contain_text("7.G.B.5 Facts about angles")
    page.locator("#other").fill("angle")
    expect(page.locator("#other-list li")).to_contain_text(["7.G.B.5", "5.G.B.3"])
