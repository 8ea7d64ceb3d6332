from django.apps import AppConfig


class LeadsConfig(AppConfig):
    name = "queueing.leads"

    def ready(self) -> None:
        from accounts.access import Screen, screens
        from accounts.models import Role
        from queueing.engine.registration import register
        from queueing.journeys.loading import LogKind
        from queueing.leads.queue import leads

        register(leads, LogKind)
        screens.append(Screen(leads.name, "Workable", Role.ADMIN, "leads:workable"))
