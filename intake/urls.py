from django.urls import path

from intake.catalogue.views import catalogue
from intake.imports import views
from intake.undoing import views as undoing

app_name = "intake"

urlpatterns = [
    path("", views.imports, name="imports"),
    path("attributes/", catalogue, name="attributes"),
    path("<int:pk>/", views.one_import, name="import"),
    path("<int:pk>/retry/", views.retry, name="retry"),
    path("<int:pk>/undo/", undoing.undo, name="undo"),
    path("<int:pk>/refused/", views.refused_rows, name="refused"),
]
