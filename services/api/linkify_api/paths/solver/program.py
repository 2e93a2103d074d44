"""The exact binary integer program, for SciPy's HiGHS.

x[r] takes resource r; y[c] learns concept c; z[r, c] makes r the first to teach c. Then
    y[c] = sum of z[r, c]          z[r, c] <= x[r]          y[goal] = 1
    sum of z[r, c] over the r that need d  <=  y[d]
Resources that only enable each other would meet all of that. So concepts that lie on a cycle also get a time
t, and a first teacher of c that needs d forces t[d] + 1 <= t[c].
"""

from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import block_array, csr_array, eye_array
from scipy.sparse.csgraph import connected_components

from linkify.columnar.arrays import Ints
from linkify_api.paths.solver.problem import Problem, entries


def solve(problem: Problem, seconds: float) -> tuple[set[int] | None, float]:
    """The best path found within `seconds`, or None; and a lower bound on the cost of any path."""
    resources, concepts = problem.needs.shape
    pairs = problem.teaches.tocoo()
    needed, sizes = entries(problem.needs, pairs.row)
    pair = np.repeat(np.arange(pairs.nnz), sizes)
    keys, edge = np.unique(needed.astype(np.int64) * concepts + pairs.col[pair], return_inverse=True)
    before, after = np.divmod(keys, concepts)
    uses = csr_array((np.ones(len(edge)), (edge, pair)), shape=(len(keys), pairs.nnz))
    _, part = connected_components(
        csr_array((np.ones(len(keys)), (before, after)), shape=(concepts, concepts)), connection="strong"
    )
    cyclic = np.flatnonzero(part[before] == part[after])
    span = np.bincount(part)[part[before[cyclic]]].astype(float)

    def picking(columns: Ints, width: int) -> csr_array:
        return csr_array(
            (np.ones(len(columns)), (np.arange(len(columns)), columns)), shape=(len(columns), width)
        )

    rows: list[list[Any]] = [  # The columns are x, y, z and t.
        [None, -eye_array(concepts), picking(pairs.col, concepts).T, None],
        [-picking(pairs.row, resources), None, eye_array(pairs.nnz), None],
        [None, -picking(before, concepts), uses, None],
        [
            None,
            None,
            uses[cyclic].multiply(span[:, np.newaxis]),
            picking(before[cyclic], concepts) - picking(after[cyclic], concepts),
        ],
    ]
    upper = np.concatenate([np.zeros(concepts + pairs.nnz + len(keys)), span - 1])
    lower = np.where(np.arange(len(upper)) < concepts, 0, -np.inf)
    binary = resources + concepts + pairs.nnz
    least = np.zeros(binary + concepts)
    least[resources + problem.goals] = 1
    found = milp(
        np.concatenate([problem.cost, np.zeros(len(least) - resources)]),
        constraints=LinearConstraint(block_array(rows, format="csr"), lower, upper),
        integrality=(np.arange(len(least)) < binary).astype(int),
        bounds=Bounds(least, np.concatenate([np.ones(binary), np.bincount(part)[part] - 1])),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    plan = None if found.x is None else set(np.flatnonzero(found.x[:resources] > 0.5).tolist())
    return plan, max(float(found.get("mip_dual_bound") or 0), 0)
