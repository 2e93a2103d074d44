"""How votes and coverage are stored.

A row is never edited. It records the batch that added it and the batch that removed it, and a batch counts
only once it has a number. So a write of any size appears at once, when its batches are numbered, and an
actor's batches, in the order of their numbers, are its history. The journal keeps what each write said, for undoing.
"""
