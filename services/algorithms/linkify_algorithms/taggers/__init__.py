"""Taggers: ordinary algorithm actors that read and upload through the public API.

corpus.py       what a tagger is given, and the interface that it fills
reading.py      a server's content as a corpus; people.py and passages.py serve it
lexical.py, linear.py, neighbours.py, lda.py, rules.py, graph.py, embeddings.py: the taggers
self_training.py  a second fit, on a tagger's own guesses
voting.py       scores to votes, out of fold
panel.py        the taggers by name, and a run of them; keys.py lends each its key
suggestions.py  tags for a text that is not stored
concepts.py     keywords for concepts, and `same_as` proposals
"""

from linkify_algorithms import extras

extras.require("algorithms")
