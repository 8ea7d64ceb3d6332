from django.apps import AppConfig


class BuilderConfig(AppConfig):
    name = "scoring.builder"
    verbose_name = "Model builder"

    def ready(self) -> None:
        from accounts.access import Screen, screens
        from accounts.jobs import job_of_role, job_titles
        from accounts.models import Role
        from scoring.builder import tasks

        tasks.register()
        job_titles["builder"] = "Builder"
        job_of_role[Role.ANALYST] = "builder"
        screens.append(Screen("builder", "Models", Role.ANALYST, "builder:builds"))
