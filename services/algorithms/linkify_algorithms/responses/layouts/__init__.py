"""The layouts of files of answers: a module for each system's export, and `gradebook` and `long` for any other."""
