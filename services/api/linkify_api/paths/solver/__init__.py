"""The cheapest set of resources that leads to the goals. Nothing here knows of the database."""
