"""What every service's process needs: its log and the queue."""
