"""The engine's speed: beside its peers on a dense array, and alone on a large catalogue.

python -m benchmarks.engine_speed peers [--crowd-kit PYTHON]
python -m benchmarks.engine_speed large [--resources N]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from linkify.columnar.arrays import Bools, Floats
from linkify_combiner import combine
from testkit.dense_em import dense_em
from testkit.synthetic import catalogue, world


def timed(work: Callable[[], Floats], repeats: int) -> tuple[float, Bools]:
    """The median time, and the decisions."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        probability = work()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), probability > 0.5


def crowd_kit(votes: Bools, python: str, folder: Path) -> tuple[float, Bools]:
    source, target = folder / "votes.npy", folder / "decisions.npy"
    np.save(source, votes)
    seconds = subprocess.check_output([python, Path(__file__).with_name("crowdkit_peer.py"), source, target])
    return float(seconds), np.load(target)


def peers(method: str, max_error: float, python: str, folder: Path) -> None:
    made = world(0, 5, 30_000, 80, max_error)
    ours = timed(lambda: combine(made.votes, method).to_dense(), 9)
    rows = {f"`{method}`": ours}
    if method != "em":
        rows["`em`"] = timed(lambda: combine(made.votes, "em").to_dense(), 9)
    rows["Dense NumPy EM"] = timed(lambda: dense_em(made.votes)[0], 3)
    if subprocess.run([python, "-c", "import crowdkit"], capture_output=True).returncode == 0:
        rows["crowd-kit's DawidSkene"] = crowd_kit(made.votes, python, folder)
    else:
        print("crowd-kit is left out: install the `bench` extra, or pass --crowd-kit", file=sys.stderr)
    print("| Implementation | Seconds | Ratio | Share of pairs wrong |\n|---|---|---|---|")
    for name, (seconds, decisions) in rows.items():
        print(
            f"| {name} | {seconds:.3f} | {seconds / ours[0]:.1f}x | {np.mean(decisions != made.truth):.5f} |"
        )


def write_catalogue(folder: Path, resources: int) -> None:
    tensor, truth = catalogue(0, resources, 5_000)
    (folder / "tensor").write_bytes(tensor.to_bytes())
    np.save(folder / "truth.npy", truth)


def large(method: str, resources: int, folder: Path) -> None:
    # The votes are made in another process, so that this one's peak memory is the engine's.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write_catalogue, folder, resources).result()
    start = time.perf_counter()
    result = combine(folder / "tensor", method)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    tensor, tags, truth = result.tensor, result.pairs[result.pairs.accepted], np.load(folder / "truth.npy")
    f1 = 2 * np.sum(truth[tags.resource] == tags.concept) / (len(tags) + len(truth))
    print(f"{' × '.join(f'{size:,}' for size in tensor.shape)}, {len(tensor.votes):,} votes")
    print(f"{seconds:.1f} s, {peak / 1e9:.2f} GB at peak, {result.fit.iterations} iterations, F1 {f1:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", nargs="?", choices=["peers", "large"], help="both by default")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--resources", type=int, default=1_000_000, help="of the catalogue")
    parser.add_argument("--max-error", type=float, default=0.3, help="of the actors in the dense array")
    parser.add_argument("--crowd-kit", default=sys.executable, metavar="PYTHON", help="one that has it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.case != "peers":
            large(options.method, options.resources, Path(folder))
        if options.case != "large":
            peers(options.method, options.max_error, options.crowd_kit, Path(folder))


if __name__ == "__main__":
    main()
