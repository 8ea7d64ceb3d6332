"""What people do to items: actions and moves, and undoing them."""
