"""Resources: anything that helps a student learn."""
