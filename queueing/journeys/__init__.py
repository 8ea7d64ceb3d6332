"""What tickets and leads share: items whose chances change with their events and with time."""
