"""Reserved for matching shipments to carriers. It holds no code yet."""
