"""What every queue shares: priority, rules, manual moves and the board."""
