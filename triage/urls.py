from django.urls import path

from triage.bench import views as bench
from triage.items import views as items
from triage.reports import views as reports
from triage.thresholds import views as thresholds

app_name = "triage"

urlpatterns = [
    path("", bench.work, name="bench"),
    path("items/", items.items, name="items"),
    path("items/release/", items.release, name="release"),
    path("items/<int:key>/", items.item, name="item"),
    path("defects/", reports.defect_report, name="defects"),
    path("results/", reports.results, name="results"),
    path("replay/", reports.replay, name="replay"),
    path("tuning/", thresholds.page, name="tuning"),
    path("tuning/preview/", thresholds.preview, name="preview"),
    path("tuning/proposals/<int:proposal>/", thresholds.settle, name="settle"),
]
