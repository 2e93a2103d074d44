"""Fault drills. docs/measurements.md has the method."""
