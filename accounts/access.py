"""Who may reach what. A view that names no roles is for admins only."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from accounts.models import Role, User

View = TypeVar("View", bound=Callable[..., Any])


class SignedInRequest(HttpRequest):
    user: User


@dataclass(frozen=True)
class Screen:
    """A place in the navigation, and the role that works there."""

    section: str
    title: str
    role: Role
    url_name: str
    url_args: tuple[str, ...] = ()

    @property
    def url(self) -> str:
        return reverse(self.url_name, args=self.url_args)


screens: list[Screen] = []
job_titles: dict[str, str] = {}
"""The jobs to which a key can be limited."""


def screens_for(user: User) -> list[Screen]:
    """The first is where the person lands."""
    return [screen for screen in screens if has_role(user, screen.role)]


def has_role(user: User, *roles: Role) -> bool:
    return user.is_admin or user.role in roles


def open_to(*roles: Role) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.roles = roles  # type: ignore[attr-defined]
        return view

    return mark


class RoleMiddleware(MiddlewareMixin):
    """Runs after Django's LoginRequiredMiddleware, which has turned strangers away."""

    def process_view(self, request: SignedInRequest, view: Callable[..., Any], *arguments: object) -> None:
        if getattr(view, "login_required", True) and not has_role(request.user, *getattr(view, "roles", ())):
            raise PermissionDenied
