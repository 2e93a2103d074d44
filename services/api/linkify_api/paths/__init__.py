"""Learning paths, after Durand, Belacel and Goutte (2016)."""
