"""Linkers: ordinary algorithm actors that propose the links from which recommendations are made.

library.py   what a linker is given, and what it gives back
reading.py   a server's content as a library
running.py   the linkers by name, and a run of them from reading to the consensus

Each other module is a linker, or a part of one.
"""

from linkify_algorithms import extras

extras.require("algorithms")
