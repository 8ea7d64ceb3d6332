"""Loading, posting and booking shipments, and keeping their matches current."""
