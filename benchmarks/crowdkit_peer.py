"""Times crowd-kit's DawidSkene on an array of votes. It needs no Linkify, so any Python can run it.

python benchmarks/crowdkit_peer.py VOTES.npy DECISIONS.npy
"""

import sys
import time

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene


def main(source: str, target: str) -> None:
    votes = np.load(source)
    worker, task = np.indices((len(votes), votes[0].size)).reshape(2, -1)
    frame = pd.DataFrame({"worker": worker, "task": task, "label": votes.ravel().astype(int)})
    start = time.perf_counter()
    labels = DawidSkene().fit_predict(frame)
    print(time.perf_counter() - start)
    np.save(target, labels.sort_index().to_numpy(bool).reshape(votes.shape[1:]))


if __name__ == "__main__":
    main(*sys.argv[1:])
