from django.urls import path

from queueing.engine.urls import board_urls
from queueing.leads import views
from queueing.leads.queue import leads

app_name = leads.name
urlpatterns = [
    *board_urls(leads),
    path("workable/", views.workable, name="workable"),
]
