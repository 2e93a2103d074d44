"""What every endpoint shares: errors, paging, bodies, metrics."""
