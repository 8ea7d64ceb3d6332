from django.apps import AppConfig


class RecommenderConfig(AppConfig):
    name = "recommender"
    verbose_name = "Shipments"

    def ready(self) -> None:
        from accounts.access import Screen, job_titles, screens
        from accounts.models import Role
        from intake.kinds import kinds
        from recommender import tasks
        from recommender.job import shipments
        from recommender.loading import CarrierKind, ShipmentKind
        from scoring.registry.jobs import jobs

        jobs[shipments.name], job_titles[shipments.name] = shipments, shipments.title
        kinds.update({kind.name: kind for kind in (ShipmentKind(), CarrierKind())})
        tasks.register()
        screens.extend(
            [
                Screen(shipments.title, "Loads", Role.DISPATCHER, "shipments:loads"),
                Screen(shipments.title, "Carriers", Role.DISPATCHER, "shipments:carriers"),
                Screen(shipments.title, "Replay", Role.DISPATCHER, "shipments:replay"),
                Screen(shipments.title, "Find loads", Role.CARRIER, "shipments:find"),
                Screen(shipments.title, "Model", Role.ADMIN, "registry:versions", (shipments.name,)),
                Screen(shipments.title, "Settings", Role.ADMIN, "admin:recommender_shipmentsettings_changelist"),
            ]
        )
