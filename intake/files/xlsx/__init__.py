"""What is inside an xlsx file: its parts, its sheets' rows, and their cells."""
