"""Annif on a job that benchmarks/tagging.py wrote. It runs in Annif's own environment.

python benchmarks/annif_peer.py JOB.json ANSWER.json
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from annif.corpus import Document, DocumentList, SubjectSet
from annif.registry import AnnifRegistry
from annif.vocab import VocabFileTSV

BACKENDS = {
    "tfidf": "backend=tfidf",
    "svc": "backend=svc\nngram=2",
    "omikuji": "backend=omikuji\nngram=2\ncluster_balanced=False\ncluster_k=100\nmax_depth=3",
    "fasttext": "backend=fasttext\ndim=100\nlr=0.25\nepoch=25\nloss=softmax\nchunksize=24",
    "mllm": "backend=mllm",
}


def run(job: dict, folder: Path) -> dict:
    """By backend: each text's best concept, and the CPU seconds to train and suggest."""
    shared = "language=en\nanalyzer=snowball(english)\nvocab=concepts\nlimit=3"
    (folder / "projects.cfg").write_text(
        "\n".join(f"[{name}]\nname={name}\n{shared}\n{own}" for name, own in BACKENDS.items())
    )
    lines = (f"<urn:concept:{at}>\t{' '.join(label.split())}\n" for at, label in enumerate(job["labels"]))
    (folder / "concepts.tsv").write_text("".join(lines))
    registry = AnnifRegistry(str(folder / "projects.cfg"), str(folder / "data"), False)
    registry.get_project("tfidf").vocab.load_vocabulary(VocabFileTSV(str(folder / "concepts.tsv"), "en"))
    train = DocumentList([Document(text, SubjectSet(concepts)) for text, concepts in job["train"]])
    test = DocumentList([Document(text) for text in job["test"]])
    answers = {}
    for name in job["backends"]:
        project, started = registry.get_project(name), time.process_time()
        try:
            project.train(train, jobs=1)
        except RuntimeError as error:
            answers[f"{name} failed ({error})"] = {"best": [-1] * len(job["test"]), "seconds": 0}
            continue
        best = [next((int(one.subject_id) for one in found), -1) for found in project.suggest_corpus(test)]
        answers[name] = {"best": best, "seconds": time.process_time() - started}
    return answers


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(sys.argv[2]).write_text(
            json.dumps(run(json.loads(Path(sys.argv[1]).read_text()), Path(scratch)))
        )
