from accounts.models import AuditEntry, User


def record(actor: User | None, action: str, subject: object, **details: object) -> None:
    """Call this in the transaction that makes the change. A command or a schedule has no actor."""
    AuditEntry.objects.create(actor=actor, action=action, subject=str(subject), details=details)
