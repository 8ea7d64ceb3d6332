from django.apps import AppConfig


class TriageConfig(AppConfig):
    name = "triage"

    def ready(self) -> None:
        from accounts.models import Role
        from scoring.registry.registration import register
        from triage import tasks
        from triage.items.loading import ItemKind
        from triage.job import triage

        screens = [
            ("Bench", Role.INSPECTOR, "triage:bench"),
            ("Items", Role.INSPECTOR, "triage:items"),
            ("Defects", Role.INSPECTOR, "triage:defects"),
            ("Tuning", Role.ADMIN, "triage:tuning"),
            ("Results", Role.ADMIN, "triage:results"),
            ("Replay", Role.ADMIN, "triage:replay"),
        ]
        register(triage, [ItemKind()], screens)
        tasks.register()
