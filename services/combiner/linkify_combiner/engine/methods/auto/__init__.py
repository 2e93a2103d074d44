"""The default method: `em`'s channels, with each further part used only where the votes call for it.

copies.py         actors that repeat each other share one voice
states.py         the EM: priors from an actor's kind, and a third hidden state for shared mistakes
selection.py      whether the votes call for that state, and for skill by concept
specialties.py    an actor's skill at each concept
scores.py         what an actor's confidence is worth
rivalry.py        how many tags a resource usually has
recalibration.py  what the reviews say of all that
any_of.py and one_of.py put them together.
"""
