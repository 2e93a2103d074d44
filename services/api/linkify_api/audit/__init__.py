"""The log of what admins do."""
