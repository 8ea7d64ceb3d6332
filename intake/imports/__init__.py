"""A file's life: its upload, preview, mapping and record, and watched folders."""
