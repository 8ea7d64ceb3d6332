"""The maths of matching, without Django. Lengths on the map are kilometres."""
