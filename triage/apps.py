from django.apps import AppConfig


class TriageConfig(AppConfig):
    name = "triage"

    def ready(self) -> None:
        from accounts.access import Screen, job_titles, screens
        from accounts.models import Role
        from intake.kinds import kinds
        from scoring.registry.jobs import jobs
        from triage import tasks
        from triage.item_loading import ItemKind
        from triage.job import triage

        jobs[triage.name], job_titles[triage.name], kinds[ItemKind.name] = triage, triage.title, ItemKind()
        tasks.register()
        screens.extend(
            [
                Screen(triage.title, "Bench", Role.INSPECTOR, "triage:bench"),
                Screen(triage.title, "Items", Role.INSPECTOR, "triage:items"),
                Screen(triage.title, "Defects", Role.INSPECTOR, "triage:defects"),
                Screen(triage.title, "Tuning", Role.ADMIN, "triage:tuning"),
                Screen(triage.title, "Results", Role.ADMIN, "triage:results"),
                Screen(triage.title, "Replay", Role.ADMIN, "triage:replay"),
                Screen(triage.title, "Model", Role.ADMIN, "registry:versions", (triage.name,)),
                Screen(triage.title, "Settings", Role.ADMIN, "admin:triage_triagesettings_changelist"),
            ]
        )
