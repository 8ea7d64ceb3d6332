from django.urls import path

from triage import bench_views, item_views, report_views, tuning_views

app_name = "triage"

urlpatterns = [
    path("", bench_views.work, name="bench"),
    path("items/", item_views.items, name="items"),
    path("items/release/", item_views.release, name="release"),
    path("items/<int:key>/", item_views.item, name="item"),
    path("defects/", report_views.defect_report, name="defects"),
    path("results/", report_views.results, name="results"),
    path("replay/", report_views.replay, name="replay"),
    path("tuning/", tuning_views.page, name="tuning"),
    path("tuning/preview/", tuning_views.preview, name="preview"),
    path("tuning/proposals/<int:proposal>/", tuning_views.settle, name="settle"),
]
