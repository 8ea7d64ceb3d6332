"""What every page under Settings is built on, and the pages for people, keys and the audit log."""

from django.contrib import admin
from django.contrib.auth.models import Group

from accounts.admin import audit_log, keys, people  # noqa: F401
from accounts.admin.base import AuditedAdmin, MergingAdmin, ReadOnlyAdmin

__all__ = ["AuditedAdmin", "MergingAdmin", "ReadOnlyAdmin"]

admin.site.unregister(Group)
