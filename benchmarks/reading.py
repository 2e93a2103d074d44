"""Reading and writing a large votes file, beside pandas.

python benchmarks/reading.py [--rows N]
"""

import argparse
import io
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from linkify.consensus.result import Pairs
from linkify.formats.tags_file import tag_columns
from linkify.tables import write_table
from linkify.votes_file import read_votes


def make_votes(rows: int) -> pd.DataFrame:
    """Ten actors give three of 5,000 concepts to each resource, one actor after another."""
    random = np.random.default_rng(0)
    row, each = np.arange(rows), -(-rows // 10)
    return pd.DataFrame(
        {
            "actor": [f"tagger-{at}" for at in row // each],
            "resource": [f"m{at // 20}#fs-id{at}" for at in row % each // 3],
            "concept": [f"concept_{at}" for at in random.integers(5000, size=rows)],
            "score": random.random(rows).round(3),
        }
    )


def read_with_pandas(path: Path) -> object:
    """The same names and positions, with none of the checks, line numbers or coverage."""
    names = ["actor", "resource", "concept"]
    frame = pd.read_csv(path, dtype=dict.fromkeys(names, str), keep_default_na=False)
    return [frame[name].factorize() for name in names], frame["score"].to_numpy()


def seconds(work: Callable[[], object]) -> float:
    """The least processor time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare(job: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    linkify, pandas = seconds(ours), seconds(theirs)
    print(f"{job:<28}{linkify:>9.2f} s{pandas:>9.2f} s{pandas / linkify:>8.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    votes = make_votes(parser.parse_args().rows)
    print(f"{f'{len(votes):,} rows':<28}{'linkify':>11}{'pandas':>11}{'speed':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "votes.csv")
        for job, frame, quoting in (
            ("read, every cell quoted", votes, 1),
            ("read, rows shuffled", votes.sample(frac=1, random_state=0), 0),
            ("read", votes, 0),
        ):
            frame.to_csv(path, index=False, quoting=quoting)
            compare(job, lambda: read_votes(path), lambda: read_with_pandas(path))
        peaks = peak_megabytes(lambda: read_votes(path)), peak_megabytes(lambda: read_with_pandas(path))
        print(f"{'read, peak memory':<28}{peaks[0]:>8.0f} MB{peaks[1]:>8.0f} MB")
        ballots = read_votes(path)
    score = ballots.votes.score
    pairs = Pairs(ballots.votes.resource, ballots.votes.concept, score, score > 0.5)
    tags = tag_columns(ballots.resources, ballots.concepts, pairs)
    frame = pd.DataFrame(tags)
    compare(
        "write tags", lambda: write_table(io.BytesIO(), tags), lambda: frame.to_csv(io.BytesIO(), index=False)
    )


if __name__ == "__main__":
    main()
