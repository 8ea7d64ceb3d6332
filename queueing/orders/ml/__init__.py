"""The late-order model. It imports no Django."""
