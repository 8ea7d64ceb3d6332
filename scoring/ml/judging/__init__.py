"""How well a model does, and what moves it."""
