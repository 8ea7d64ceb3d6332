"""From facts and rules to a list in order. It imports no Django."""
