"""Who may reach what. A view that names no roles is for admins only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar, cast
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import resolve, reverse
from django.utils.deprecation import MiddlewareMixin

from accounts.models import Role, User

View = TypeVar("View", bound=Callable[..., object])

MANAGERS = (Role.MANAGER,)
READING = ("GET", "HEAD")


class SignedInRequest(HttpRequest):
    user: User
    read_only: bool
    """The person may only read this page, so it shows no controls. Templates have it too."""


@dataclass(frozen=True)
class Screen:
    """A place in the navigation, and the role that works there."""

    section: str
    title: str
    role: Role
    url_name: str
    url_args: tuple[str, ...] = ()
    is_for_work: bool = True
    """If not, staff may read it, but only admins land on it."""

    @property
    def url(self) -> str:
        return reverse(self.url_name, args=self.url_args)

    def is_open_to(self, user: User) -> bool:
        return has_role(user, self.role, *_readers_of(self.url))


screens: list[Screen] = []
job_titles: dict[str, str] = {}
"""The jobs to which a key can be limited."""


def signed_in(request: HttpRequest) -> User:
    """For Django's own hooks, which are given a plain request."""
    return cast(SignedInRequest, request).user


def screens_for(user: User) -> list[Screen]:
    return [screen for screen in screens if screen.is_open_to(user)]


def home_of(user: User) -> Screen:
    """Admins and managers land on the first screen of all, and staff where they work."""
    oversees = has_role(user, Role.MANAGER)
    return next(screen for screen in screens_for(user) if oversees or screen.is_for_work)


def has_role(user: User, *roles: Role) -> bool:
    """Admins have every role."""
    return user.is_admin or any(role in user.roles for role in roles)


def open_to(*roles: Role, readers: Sequence[Role] = ()) -> Callable[[View], View]:
    """The roles may use the view in any way. Readers may only GET it, and find it in their tabs."""

    def mark(view: View) -> View:
        view.roles = roles  # type: ignore[attr-defined]
        view.readers = readers  # type: ignore[attr-defined]
        return view

    return mark


@cache
def _readers_of(url: str) -> Sequence[Role]:
    return getattr(resolve(url).func, "readers", ())


class SignInMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(
        self,
        request: HttpRequest,
        view_func: Callable[..., HttpResponseBase],
    ) -> HttpResponseRedirect:
        """A form cannot be sent again after signing in, so the person goes back to its page."""
        if request.method in READING:
            return super().handle_no_permission(request, view_func)
        messages.warning(
            request,
            "You had been signed out, so that was not done. Sign in, and try it again.",
        )
        referrer = urlsplit(request.headers.get("Referer", ""))
        page = referrer._replace(scheme="", netloc="").geturl()
        return redirect_to_login(page or reverse("home"))


class RoleMiddleware(MiddlewareMixin):
    """Runs after SignInMiddleware, which has turned strangers away."""

    def process_view(
        self,
        request: SignedInRequest,
        view: Callable[..., HttpResponseBase],
        *arguments: object,
    ) -> None:
        if not getattr(view, "login_required", True):
            return
        request.read_only = not has_role(request.user, *getattr(view, "roles", ()))
        readers = getattr(view, "readers", ()) if request.method in READING else ()
        if request.read_only and not has_role(request.user, *readers):
            raise PermissionDenied
