"""What every endpoint shares: the running API's state, file bodies, rate limits and the request log."""
