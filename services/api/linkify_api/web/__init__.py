"""The web app. A page reads through the same services as the JSON API, and its forms call that API."""
