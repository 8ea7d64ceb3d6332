from django.apps import AppConfig


class TicketsConfig(AppConfig):
    name = "queueing.tickets"

    def ready(self) -> None:
        from accounts.access import Screen, screens
        from queueing.engine.registration import register
        from queueing.tickets.queue import TicketLog, tickets

        register(tickets, TicketLog)
        screens.append(Screen(tickets.title, "Threshold", tickets.role, "tickets:trade_off"))
        screens.append(Screen(tickets.title, "Labels", tickets.role, "tickets:labels"))
