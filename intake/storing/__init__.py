"""From values to the database: what is new, what has changed, and writing it."""
