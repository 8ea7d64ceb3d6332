"""What tickets and leads share: items whose chances change with every event, and with the time that passes."""
