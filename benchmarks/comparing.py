"""How often the interval of `linkify compare` holds the true difference in F1, on simulated reviews.

python -m benchmarks.comparing
"""

import numpy as np

from linkify.paired import f1_difference
from testkit.paired import population, true_gain

RUNS = 500
CASES = {
    "equal, 30% of groups differ": (0.15, 0.15),
    "equal, 4% differ": (0.02, 0.02),
    "a small gain": (0.05, 0.01),
    "a large gain": (0.25, 0.05),
}


def main() -> None:
    rng = np.random.default_rng(0)
    print(
        "| Versions | Groups | Holds the truth | Resampling resources | Names a winner |\n|---|--:|--:|--:|--:|"
    )
    for name, (fixed, broken) in CASES.items():
        sizes, tallies = population(rng, fixed, broken)
        truth = true_gain(sizes, tallies)
        for count in (10, 40, 200):
            held = held_singly = decided = 0
            for _ in range(RUNS):
                drawn = rng.integers(len(sizes), size=count)
                found = f1_difference(tallies[drawn] * sizes[drawn, np.newaxis])
                singly = f1_difference(np.repeat(tallies[drawn], sizes[drawn], axis=0))
                assert found
                assert singly
                held += found.low <= truth <= found.high
                held_singly += singly.low <= truth <= singly.high
                decided += found.low > 0 or found.high < 0
            print(
                f"| {name} | {count} | {held / RUNS:.2f} | {held_singly / RUNS:.2f} | {decided / RUNS:.2f} |"
            )


if __name__ == "__main__":
    main()
