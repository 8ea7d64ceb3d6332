"""How a date is written where a template does not say, as in the lists under Settings."""
