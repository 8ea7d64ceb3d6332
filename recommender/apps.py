from django.apps import AppConfig


class RecommenderConfig(AppConfig):
    name = "recommender"
    verbose_name = "Shipments"

    def ready(self) -> None:
        from accounts.models import Role, deactivated
        from recommender import tasks
        from recommender.carriers import invitations
        from recommender.job import shipments
        from recommender.shipments.loading import CarrierKind, ShipmentKind
        from scoring.registry.registration import register

        screens = [
            ("Loads", Role.DISPATCHER, "shipments:loads"),
            ("Carriers", Role.DISPATCHER, "shipments:carriers"),
            ("Replay", Role.DISPATCHER, "shipments:replay"),
            ("Find loads", Role.CARRIER, "shipments:find"),
        ]
        register(shipments, [ShipmentKind(), CarrierKind()], screens)
        deactivated.connect(invitations.end_with_access)
        tasks.register()
