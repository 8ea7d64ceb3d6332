from django.urls import path

from queueing.engine.urls import board_urls
from queueing.tickets import views
from queueing.tickets.queue import tickets

app_name = tickets.name
urlpatterns = [
    *board_urls(tickets),
    path("trade-off/", views.trade_off, name="trade_off"),
    path("labels/", views.labels, name="labels"),
]
