from django.contrib import admin

from accounts.admin import ReadOnlyAdmin
from background.models import Run


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "work", "subject", "state", "message", "requested_by"]
    list_filter = ["state", "work"]
    list_select_related = ["requested_by"]
