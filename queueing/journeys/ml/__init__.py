"""The model of how tickets and leads end. It imports no Django."""
