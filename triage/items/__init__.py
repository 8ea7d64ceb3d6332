"""Loading, deciding and listing items."""
