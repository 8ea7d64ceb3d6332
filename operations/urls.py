from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView

from operations import views

urlpatterns = [
    path("", views.home, name="home"),
    path("status/", views.status, name="status"),
    path("status/settle/", views.settle, name="settle"),
    path("health/", views.health, name="health"),
    path("api/", TemplateView.as_view(template_name="operations/api.html"), name="api_docs"),
    # It describes the product and holds no data, and tools that make clients have no key yet.
    path("api/v1/schema/", login_not_required(SpectacularJSONAPIView.as_view()), name="api_schema"),
]
