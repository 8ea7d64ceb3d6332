"""Reading a queue and acting on it, for programs."""
