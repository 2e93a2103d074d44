"""What goes into the consensus engine and what comes out of it."""
