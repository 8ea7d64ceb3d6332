"""The demo: a sign-in for each role, and simulated businesses that keep up with the clock."""
