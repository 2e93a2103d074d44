"""An expert answers a whole, such as an objective or a category, and its parts inherit the answer."""
