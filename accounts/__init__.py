"""People, their roles, what each role may reach, and the audit log."""
