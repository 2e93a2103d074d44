"""Collections: named sets of resources in order, such as a book, a course or a question bank."""
