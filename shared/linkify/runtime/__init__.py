"""What every service's process needs: its log, the queues, leases, and the loop that answers a queue."""
