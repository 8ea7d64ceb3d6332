"""Who may reach what. A view that names no roles is for admins only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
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

from accounts import jobs
from accounts.models import ApiKey, Role, User
from core.caching import cached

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
    """A job's name, or else a heading."""
    title: str | Callable[[], str]
    role: Role
    url_name: str
    url_args: tuple[str, ...] = ()
    is_for_work: bool = True
    """If not, staff may read it, but only admins land on it."""
    query: str = ""

    @property
    def section_title(self) -> str:
        return jobs.title_of(self.section) if self.section in jobs.job_titles else self.section

    @cached
    def path(self) -> str:
        return reverse(self.url_name, args=self.url_args)

    @property
    def url(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path

    @cached
    def readers(self) -> Sequence[Role]:
        return getattr(resolve(self.path).func, "readers", ())


screens: list[Screen] = []


def signed_in(request: HttpRequest) -> User:
    """For Django's own hooks, which are given a plain request."""
    return cast(SignedInRequest, request).user


def screens_for(user: User) -> list[Screen]:
    allowed = [screen for screen in screens if has_role(user, screen.role, *screen.readers)]
    return [screen for screen in allowed if not jobs.is_hidden(screen.section)]


def home_of(user: User) -> Screen | None:
    """Admins and managers land on the first screen of all, and staff where they work."""
    oversees = has_role(user, Role.MANAGER)
    return next((screen for screen in screens_for(user) if oversees or screen.is_for_work), None)


def has_role(user: User, *roles: Role) -> bool:
    """Admins have every role."""
    return user.is_admin or any(role in user.roles for role in roles)


def may_change(key: ApiKey, job: str) -> bool:
    """A manager reads every job, so their key changes only one whose own role they have too."""
    own_roles = [Role(role) for role, name in jobs.job_of_role.items() if name == job]
    return job in key.jobs and (not key.owner.is_manager or has_role(key.owner, *own_roles))


def open_to(*roles: Role, readers: Sequence[Role] = ()) -> Callable[[View], View]:
    """The roles may use the view in any way. Readers may only GET it, and find it in their tabs."""

    def mark(view: View) -> View:
        view.roles = roles  # type: ignore[attr-defined]
        view.readers = readers  # type: ignore[attr-defined]
        return view

    return mark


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
