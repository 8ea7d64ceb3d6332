"""Whether the ranking helps: the replay, results and the health of its model."""
