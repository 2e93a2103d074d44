"""The default method. docs/reference/consensus.md describes the model; read the files in this order.

channels.py    EM over the actors' channels: the right answer if their errors are independent
copies.py      actors that repeat each other count as one
dependence.py  how far the errors are not independent, from 0 to 1
classes.py     clear tags, told apart from pairs that only tempt the actors
scores.py      how much support a vote with a given score usually has
prior.py       what those two are worth, as fitted on other panels
reviews.py     what this scope's reviews make of the result
any_of.py and one_of.py put them together.
"""
