"""What a course is on this server: which stored course, which stored parts, and whose tags."""
