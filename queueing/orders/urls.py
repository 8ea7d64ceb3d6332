from queueing.engine.urls import board_urls
from queueing.orders.queue import orders

app_name = orders.name
urlpatterns = board_urls(orders)
