"""The default method. docs/reference/consensus.md describes the model; read the files in this order.

channels.py    EM over the actors' channels: the right answer if their errors are independent
copies.py      actors that repeat each other count as one
dependence.py  how far the errors are not independent, from 0 to 1
classes.py     latent classes that separate true tags from the actors' shared mistakes
scores.py      how much support a vote with a given score usually has
included.py    what the scores of Linkify's own taggers say besides
prior.py       the coefficients of those three, fitted on other data sets
reviews.py     recalibration of the result on this scope's reviews
any_of.py and one_of.py put them together.
"""
