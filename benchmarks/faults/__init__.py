"""Fault drills. docs/faults.md has the method."""
