"""Reports, explanations, the review queue and reviews."""
