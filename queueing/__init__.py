"""Jobs that end in a ranked worklist."""
