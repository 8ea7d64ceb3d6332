from django.apps import AppConfig


class TicketsConfig(AppConfig):
    name = "queueing.tickets"

    def ready(self) -> None:
        from accounts.access import Screen, screens
        from queueing.engine.registration import register
        from queueing.journeys.loading import LogKind
        from queueing.tickets.queue import tickets

        register(tickets, LogKind)
        screens.append(Screen(tickets.name, "Threshold", tickets.role, "tickets:trade_off"))
        screens.append(Screen(tickets.name, "Labels", tickets.role, "tickets:labels"))
