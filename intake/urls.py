from django.urls import path

from intake.imports import views

app_name = "intake"

urlpatterns = [
    path("", views.imports, name="imports"),
    path("<int:pk>/", views.one_import, name="import"),
    path("<int:pk>/retry/", views.retry, name="retry"),
    path("<int:pk>/refused/", views.refused_rows, name="refused"),
]
