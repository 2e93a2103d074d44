"""What the command line says after an import."""

import pytest

from linkify.schemas.uploads import Receipt
from linkify_cli.receipts import conclude


@pytest.mark.parametrize(("names", "line"), [([], "Read as QTI"), (["a"], "Read as QTI; vocabularies: a")])
def test_vocabularies_are_named_only_if_there_are_some(names, line, capsys):
    receipt = Receipt.model_construct(format="QTI", vocabularies=names, counts={}, upload=None, dry_run=False)
    conclude(None, receipt, wait=False)
    assert capsys.readouterr().err.splitlines()[0] == line
