"""Speed, as a ratio to a peer measured in the same run. All of the data is generated."""
