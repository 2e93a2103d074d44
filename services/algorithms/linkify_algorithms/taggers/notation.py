"""Mathematical notation put into words.

An exercise shows `\\frac{2}{3} + \\frac{1}{4}` where a standard says "add fractions". These rules give the names of
what a text's formulas show, whether they are written in LaTeX or in plain characters.
"""

import re

_SYMBOLS = {
    "times": "×",
    "cdot": "·",
    "div": "÷",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "lt": "<",
    "gt": ">",
    "neq": "≠",
    "pi": "π",
    "circ": "°",
    "sqrt": "sqrt",
    "cong": " congruent ",
    "sim": " similar ",
    "perp": " perpendicular ",
    "overline": " ",
    "theta": "θ",
    "%": "%",
    "$": "$",
    **{name: f" {name} " for name in ("angle", "triangle", "parallel", "sin", "cos", "tan", "log", "ln")},
}
_PART = r"\s?(\{[^{}]{0,80}\}|\w)"
_FRACTION = re.compile(rf"\\[dt]?frac{_PART}{_PART}")
_COMMAND = re.compile(r"\\(?:begin|end)\{\w{1,20}\*?\}|\\([A-Za-z]+|.)|\$\$|\$(?!\d)|[{}]")

_NAMES = {
    r"\d/\d": "fraction",
    r"\d \d+/\d": "mixed number",
    r"\d\.\d": "decimal",
    r"%": "percent",
    r"\$\d|¢": "dollars cents money",
    r"\d:[0-5]\d\b": "time",
    r"\d ?: ?\d(?![0-5]?\d\b)": "ratio",
    r"[(=,:] ?-\d": "negative rational numbers",
    r"\d ?\+ ?\d": "add addition sum",
    r"\d - \d|\d-\d+ ?=": "subtract subtraction",
    r"[\d)] ?[×·] ?[\d(]": "multiply multiplication product",
    r"÷": "divide division quotient",
    r"\d\^": "exponents",
    r"[×·] ?10\^": "scientific notation power of 10",
    r"[a-z)]\^2": "quadratic",
    r"[a-z]\^[3-9]": "polynomial",
    r"[\d)]\^\(?-?[a-z]": "exponential",
    r"sqrt|√": "square root radical",
    r"[<>≤≥] ?-?\d*[a-z]\b|\b\d*[a-z] ?[<>≤≥]": "inequality",
    r"\d ?[<>] ?\d": "compare",
    r"\b\d*[a-z]\b[-+\d ()/.]{0,12}=": "equation",
    r"\b\d+[a-z] ?[-+]": "expression variable",
    r"\by ?= ?-?[\d./]*x(?!\^)": "linear",
    r"\b[fgh]\((?:[a-z]|-?\d+)\)": "function",
    r"\(-?[\d.]+, ?-?[\d.]+\)": "coordinate plane points",
    r"\|[-+\w ]{1,12}\|": "absolute value",
    r"°|∠": "angle degrees",
    r"π": "circle",
    r"\b(?:sin|cos|tan)\b": "trigonometric sine cosine",
    r"\b(?:log|ln)\b": "logarithm",
    r"[-+] ?\d*i\b": "complex number",
}
_RULES = [(re.compile(pattern), name) for pattern, name in _NAMES.items()]
_FORMULA = re.compile(r"(?<![A-Za-z])(?:[^A-Za-z]|(?:sqrt|sin|cos|tan|log|[A-Za-z]{1,2})(?![A-Za-z])){3,}")
"""What stands between words. The rules are much quicker on this than on a whole text."""
_ROUND = re.compile(r"(?<![\d.,/^])(?:10|20|100|1,?000)(?![\d/^]|[.,]\d)")
_SPELT = {"10": " ten ", "20": " twenty ", "100": " hundred ", "1000": " thousand ", "1,000": " thousand "}
_CODE = re.compile(r"^(?=\S{0,40}\d|[A-Z][.-])[A-Z\d][\w-]{0,9}(?:\.[A-Z\d][\w-]{0,9}){1,8}:?\s+(?=\S)", re.M)
"""A code such as 3.OA.A.1, with more wording after it."""
_NOT_WORD = re.compile(r"[\d=+^<>≤≥≠·×÷|%√/]+|(?<![^\W\d_])[A-Za-z](?![^\W\d_])")
_SENTENCE = 6
"""A line of this many words is prose. A shorter one may be a name, such as "Vitamin B12"."""


def plain(text: str) -> str:
    """LaTeX as it would be typed in plain characters: `\\frac{2}{3} \\times x` is `2/3 × x`."""
    if "\\" not in text and "$" not in text:
        return text
    text = _FRACTION.sub(lambda found: f" {found[1]}/{found[2]}", text)
    return _COMMAND.sub(lambda found: _SYMBOLS.get(found[1], " " * (found[0] not in "{}")), text)


def _names(text: str) -> list[str]:
    formulas = " _ ".join(_FORMULA.findall(text.replace("−", "-")))
    names = [name for rule, name in _RULES if rule.search(formulas)]
    return [*names, *(_SPELT[number] for number in _ROUND.findall(formulas))]


def in_words(text: str) -> str:
    """A text in plain characters, followed by the names of what its formulas show."""
    text = plain(text)
    return "\n".join([text, *_names(text)])


def only_words(wording: str) -> str:
    """A concept's wording, less its code and with the names of its sentences' formulas in their place.

    Those formulas are only examples. Their letters and shapes would match any text that happens to have the same.
    """
    text = _CODE.sub("", plain(wording))
    lines = [
        _NOT_WORD.sub(" ", line) if len(line.split()) >= _SENTENCE else line for line in text.splitlines()
    ]
    return "\n".join([*lines, *_names(text)])
