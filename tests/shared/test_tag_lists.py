import pytest

from linkify.votes.tag_lists import split_column, split_tags

WORK = "Work, energy and power"


@pytest.mark.parametrize(
    "cell",
    [
        *[
            "heat; light",
            "heat;light;",
            "heat, light",
            "heat,light",
            "heat|light",
            "heat~~light",
            "heat\nlight",
        ],
        *["heat#light", "heat # light", "#heat #light", "#heat, #light", "#heat#light", "heat、light"],
        *['["heat", "light"]', "['heat', 'light']", '"heat", "light"', "heat; light; heat"],
    ],
)
def test_lists_are_split(cell):
    assert split_tags(cell) == ["heat", "light"]


@pytest.mark.parametrize(
    "name",
    [
        *[WORK, "Ratios, rates, and percents", "Travail, énergie et puissance", "Numbers to 1,000", "10,000"],
        *["C#", "C# basics", "C#.NET", "F#m", "C#7", "Law #2", "#1", "P(A|B)", "|x|", "f(x, y)", "[0, 1)"],
        *[
            "Acids &amp; bases",
            "https://example.org/terms#heat",
            "Name the parts of a cell; say what each does.",
        ],
    ],
)
def test_names_stay_whole(name):
    assert split_tags(name) == [name]


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        (f"{WORK}; C#", [WORK, "C#"]),
        (f"heat#{WORK}", ["heat", WORK]),
        ("C#, F#", ["C#", "F#"]),
        ("C##Java", ["C#", "Java"]),
        ("#C# #Java", ["C#", "Java"]),
        ("1,2,30", ["1", "2", "30"]),
        ('["a; b"]', ["a; b"]),
        ("[]", []),
        (" ; ", []),
    ],
)
def test_names_in_lists_stay_whole(cell, tags):
    assert split_tags(cell) == tags


def test_known_names_decide():
    assert split_tags("Acids, Bases", {"acids, bases"}) == ["Acids, Bases"]
    assert split_tags("heat, Acids, Bases", {"acids, bases"}) == ["heat", "Acids, Bases"]
    assert split_tags("heat, work and power", {"heat", "work and power"}) == ["heat", "work and power"]


def test_under_a_singular_heading_commas_split_only_on_evidence():
    def tags(cell, *others):
        return split_column([cell, *others], plural=False)[cell]

    assert tags("heat, light", "light, heat") == tags("heat, light", "heat") == ["heat", "light"]
    assert tags("Paris, France", "Lyon, France") == ["Paris, France"]
    assert tags("Energy, kinetic", "Energy") == ["Energy, kinetic"]
    assert tags(WORK, "Work", "heat, light", "light, heat") == [WORK]
    assert tags(f"heat, {WORK}", WORK) == ["heat", WORK]
    assert tags("Speed, Distance, Time", "Time") == ["Speed, Distance, Time"]


def test_a_list_may_end_with_a_name_that_holds_and():
    cells = ["heat, work and power", "work and power, light", WORK]
    assert list(split_column(cells, plural=True).values()) == [
        ["heat", "work and power"],
        ["work and power", "light"],
        [WORK],
    ]
