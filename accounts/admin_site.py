from typing import Any

from axes.apps import AppConfig as AxesConfig
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.apps import AdminConfig as DjangoAdminConfig
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.decorators import method_decorator


class AdminSite(admin.AdminSite):
    site_header = site_title = "Ordersite admin"
    index_title = "Rules, settings and people"

    @method_decorator(login_not_required)
    def login(
        self,
        request: HttpRequest,
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        """There is one sign-in page for everybody."""
        next_page = request.GET.get("next", reverse("admin:index"))
        return redirect(reverse("accounts:sign_in", query={"next": next_page}))

    def get_app_list(
        self,
        request: HttpRequest,
        app_label: str | None = None,
    ) -> list[dict[str, Any]]:
        """In the order of INSTALLED_APPS, which puts the jobs before the plumbing."""
        labels = [config.label for config in apps.get_app_configs()]
        listed = super().get_app_list(request, app_label)
        return sorted(listed, key=lambda app: labels.index(app["app_label"]))


class AdminConfig(DjangoAdminConfig):
    default_site = "accounts.admin_site.AdminSite"

    def ready(self) -> None:
        super().ready()
        # The library's own keys have no scopes, and are not used.
        admin.site.unregister(apps.get_model("rest_framework_api_key.APIKey"))


class SignInLimitsConfig(AxesConfig):
    verbose_name = "Sign-in limits"
