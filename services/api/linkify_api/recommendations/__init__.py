"""What a student should see next: practice, explanations and prerequisites."""
