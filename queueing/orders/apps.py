from django.apps import AppConfig


class OrdersConfig(AppConfig):
    name = "queueing.orders"

    def ready(self) -> None:
        from accounts.access import Screen, screens
        from accounts.models import Role
        from intake.kinds import kinds
        from queueing.engine.deadlines.loading import CalendarKind, TargetKind
        from queueing.engine.queue import settings_saved
        from queueing.engine.registration import register
        from queueing.engine.teams.loading import TeamKind
        from queueing.orders.queue import orders
        from queueing.orders.staffing.loading import AssigneeKind
        from queueing.orders.trial.services import follow_settings

        register(orders)
        settings_saved.connect(follow_settings, sender=orders)
        set_up = [CalendarKind(orders.name), TargetKind(orders.name), TeamKind(orders.name)]
        for kind in (AssigneeKind(), *set_up):
            kinds[kind.name] = kind
        address = "admin:orders_assignee_changelist"
        screens.append(Screen(orders.name, lambda: orders.assignees_title, Role.ADMIN, address))
