"""What tests and benchmarks share: private servers, generated votes and answers, and a reference EM."""
