"""The JSON that the API takes and gives, a module for each feature."""
