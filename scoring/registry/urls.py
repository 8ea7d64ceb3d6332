from django.urls import path

from scoring.registry import views

app_name = "registry"

urlpatterns = [
    path("<slug:job_name>/", views.versions, name="versions"),
    path("<slug:job_name>/retrain/", views.retrain, name="retrain"),
    path("<slug:job_name>/lift-rollback/", views.lift_rollback, name="lift_rollback"),
    path("<slug:job_name>/<int:number>/", views.versions, name="version"),
    path("<slug:job_name>/<int:number>/publish/", views.publish, name="publish"),
    path("<slug:job_name>/<int:number>/formula.json", views.formula, name="formula"),
    path("<slug:job_name>/<int:number>/study/<slug:kind>/", views.study, name="study"),
]
