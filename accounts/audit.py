from typing import Any

from accounts.models import AuditEntry, User


def record(actor: User | None, action: str, subject: object, **details: Any) -> None:
    """Call this inside the transaction that makes the change. No actor means a command or the scheduler."""
    AuditEntry.objects.create(actor=actor, action=action, subject=str(subject), details=details)
