"""A simulated gadget factory."""
