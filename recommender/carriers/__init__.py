"""The carrier's screens, lists, notices and sign-in."""
