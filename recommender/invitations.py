"""The one-time link with which somebody makes a sign-in for a carrier."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.forms import BaseUserCreationForm
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from accounts import audit
from accounts.models import Role, User
from accounts.refusal import Refusal
from recommender import services
from recommender.models import Carrier, Member

SPENT = "That invitation has been used or has expired. Ask for a new one."


class Tokens(PasswordResetTokenGenerator):
    key_salt = "carrier invitation"

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        # Accepting clears `invited_at` and inviting again changes it, and either ends the link.
        return f"{user.pk} {user.invited_at and user.invited_at.timestamp()} {timestamp}"


tokens: Any = Tokens()


@transaction.atomic
def invite(request: HttpRequest, actor: User, carrier: Carrier) -> str | None:
    """Returns the link for the actor to pass on, unless it could be emailed."""
    carrier.invited_at = timezone.now()
    carrier.save(update_fields=["invited_at"])
    path = reverse("shipments:join", args=[carrier.pk, tokens.make_token(carrier)])
    link = settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
    days = timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT).days
    body = (
        f"{actor} invites {carrier} to find and book loads.\n\n"
        f"Choose a username and a password here. The link works once, within {days} days.\n\n{link}\n"
    )
    is_emailed = services.email(carrier, "Your invitation to find and book loads", body)
    audit.record(actor, "Invited a carrier", carrier.reference, emailed=is_emailed)
    return None if is_emailed else link


def invited(key: int, token: str) -> Carrier | None:
    carrier = Carrier.objects.filter(pk=key, invited_at__isnull=False).first()
    return carrier if tokens.check_token(carrier, token) else None


def accept(carrier: Carrier, form: BaseUserCreationForm) -> User:
    form.instance.role = Role.CARRIER
    # Hashing the password is slow, so it comes before the transaction.
    user: User = form.save(commit=False)
    try:
        with transaction.atomic():
            if not Carrier.objects.filter(pk=carrier.pk, invited_at=carrier.invited_at).update(invited_at=None):
                raise Refusal(SPENT)
            user.save()
            Member.objects.create(user=user, carrier=carrier)
            audit.record(user, "Added a person", user.username, role=user.role, carrier=carrier.reference)
    except IntegrityError as error:
        raise Refusal("That username is taken.") from error
    return user


@transaction.atomic
def set_access(actor: User, member: Member, *, is_active: bool) -> None:
    # Only while the person is still a carrier: a dispatcher has no say over colleagues.
    if User.objects.filter(pk=member.user_id, role=Role.CARRIER).update(is_active=is_active):
        audit.record(actor, "Changed a person", member.user.username, role=Role.CARRIER, active=is_active)
