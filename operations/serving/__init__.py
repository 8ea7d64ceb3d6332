"""Starting the servers and workers."""
