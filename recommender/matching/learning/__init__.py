"""Learning the weights from past bookings, and judging them."""
