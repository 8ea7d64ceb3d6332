"""How a queue stands: its facts in memory, its scores and its latest ranking."""
