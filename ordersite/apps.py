from django.apps import apps
from django.contrib import admin
from django.contrib.admin.apps import AdminConfig as DjangoAdminConfig


class AdminConfig(DjangoAdminConfig):
    default_site = "accounts.admin_site.AdminSite"

    def ready(self) -> None:
        super().ready()
        # The library's own keys have no scopes, and are not used.
        admin.site.unregister(apps.get_model("rest_framework_api_key.APIKey"))
