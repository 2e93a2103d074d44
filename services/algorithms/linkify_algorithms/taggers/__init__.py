"""Taggers: ordinary algorithm actors that read and upload through the public API.

corpus.py       what a tagger is given, and the interface that it implements
reading.py      a server's content as a corpus; it uses people.py and passages.py
lexical.py, linear.py, neighbours.py, lda.py, rules.py, graph.py, embeddings.py: the taggers
fusion.py       adds up matchers' scores, and corrects them by the other resources; it uses alike.py
notation.py     formulas as words
llm/            a language model as a tagger
self_training.py  a second fit, on a tagger's own predictions
alignment.py    a collection's lessons and exercises, each under their own relation
voting.py       scores to votes, out of fold; relevance.py says which resources are on the subject
panel.py        the taggers by name, and a run of them; keys.py gets each a temporary API key
suggestions.py  tags for a text that is not stored
concepts.py     keywords for concepts, and `same_as` proposals
"""

from linkify_algorithms import extras

extras.require("algorithms")
