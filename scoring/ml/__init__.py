"""The maths. Arrays and frames in, arrays and frames out, and no Django."""
