"""What a request passes through on its way to an endpoint, and how errors leave."""
