from django.apps import AppConfig


class BuilderConfig(AppConfig):
    name = "scoring.builder"
    verbose_name = "Model builder"

    def ready(self) -> None:
        from accounts.access import Screen, job_titles, screens
        from accounts.models import Role
        from scoring.builder import tasks

        tasks.register()
        job_titles["builder"] = self.verbose_name
        screens.append(Screen("Builder", "Models", Role.ANALYST, "builder:builds"))
