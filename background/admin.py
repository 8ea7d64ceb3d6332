from django.contrib import admin

from accounts.admin import ReadOnlyAdmin
from background.models import Message, Run


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "work", "subject", "state", "message", "requested_by"]
    list_filter = ["state", "work"]
    list_select_related = ["requested_by"]


@admin.register(Message)
class MessageAdmin(ReadOnlyAdmin):
    fields = [
        "created_at",
        "recipient",
        "subject",
        "body",
        "sent_at",
        "attempts",
        "error",
        "due_at",
    ]
    list_display = ["created_at", "recipient", "subject", "sent_at", "attempts", "error", "due_at"]
