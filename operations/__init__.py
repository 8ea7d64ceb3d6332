"""What spans the jobs: commands, serving, the demo and the home page."""
