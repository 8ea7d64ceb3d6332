from django.contrib import admin

from accounts.admin.base import ReadOnlyAdmin
from accounts.admin_site import Group
from accounts.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyAdmin):
    group = Group.RECORDS
    icon = "scroll-text"
    lede = "Who changed what, and when."

    fields = ["at", "who", "action", "subject", "what"]
    list_display = ["when", "who", "action", "subject", "what"]
    list_display_links = None
    list_filter = ["action"]
    list_select_related = ["actor"]
    search_fields = ["subject", "actor__username", "actor__name"]

    @admin.display(ordering="at")
    def when(self, entry: AuditEntry) -> object:
        return entry.at

    @admin.display
    def who(self, entry: AuditEntry) -> str:
        return str(entry.actor or "Ordersite")

    @admin.display(description="Details")
    def what(self, entry: AuditEntry) -> str:
        return in_words(entry.details)


def in_words(value: object) -> str:
    match value:
        case {"from": before, "to": after, **more} if not more:
            return f"{in_words(before)} → {in_words(after)}"
        case dict():
            parts = [f"{key.replace('_', ' ')}: {in_words(part)}" for key, part in value.items()]
            return "; ".join(parts)
        case list():
            return ", ".join(map(in_words, value)) or "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{round(value, 4):.12g}"
        case None | "":
            return "blank"
    return str(value)
