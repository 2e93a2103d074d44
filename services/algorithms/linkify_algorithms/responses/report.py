"""The evaluation of tags, and the curves of questions, as HTML files with no outside assets."""

from typing import Any

import numpy as np
from jinja2 import PackageLoader

from linkify.report import environment
from linkify_algorithms.responses.evaluation import Evaluation
from linkify_algorithms.responses.irt import Irt

_MOST_CURVES = 48


def render_evaluation(evaluation: Evaluation, title: str) -> str:
    errors = [evaluation.untagged["overall"]]
    errors += [one["overall"] for score in evaluation.scores for one in (score.rmse, score.shuffled)]
    margin = max(np.ptp(errors) / 6, 0.002)
    return _render(
        "evaluation.html", title, found=evaluation, low=min(errors) - margin, high=max(errors) + margin
    )


def render_curves(fit: Irt, title: str) -> str:
    """The item characteristic curves as HTML. Of many questions, those with the most answers are shown."""
    chosen = np.argsort(-fit.answers.counts, kind="stable")[:_MOST_CURVES]
    columns, curves = fit.columns(), fit.curves(np.linspace(-3, 3, 31))
    questions = [
        {name: values[at] for name, values in columns.items()}
        | {
            "points": " ".join(
                f"{10 * step},{300 - 300 * chance:.1f}" for step, chance in enumerate(curves[at])
            )
        }
        for at in chosen[np.argsort(fit.difficulty[chosen])]
    ]
    return _render("curves.html", title, questions=questions, total=len(curves))


def _render(template: str, title: str, **context: Any) -> str:
    return environment(PackageLoader(__package__)).get_template(template).render(title=title, **context)
