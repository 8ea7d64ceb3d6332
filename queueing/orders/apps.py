from django.apps import AppConfig


class OrdersConfig(AppConfig):
    name = "queueing.orders"

    def ready(self) -> None:
        from queueing.engine.registration import register
        from queueing.orders.queue import orders

        register(orders)
