"""The maths of matching, without Django. Times are seconds since 1970, and lengths on the map are kilometres."""
