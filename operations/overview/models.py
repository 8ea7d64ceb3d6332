from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import models

from core.words import quoted
from scoring.registry.models import Settings

OLD_DATA = timedelta(days=3)
"""Longer than a weekend."""
NO_MAIL_SERVER = "No mail server is set up. Set EMAIL_URL, and start Ordersite again."


class OverviewSettings(Settings):
    emails = models.CharField(
        "send it to",
        max_length=2000,
        blank=True,
        help_text="Email addresses, separated by commas. Leave it blank to send nothing.",
    )
    sent_on = models.DateField(null=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "overview settings"

    def __str__(self) -> str:
        return "Overview settings"

    @property
    def addresses(self) -> list[str]:
        """Each of them once. Mail programs separate them with semicolons."""
        typed = self.emails.replace(";", " ").replace(",", " ").split()
        return list({address.casefold(): address for address in typed}.values())

    def clean(self) -> None:
        for address in self.addresses:
            try:
                validate_email(address)
            except ValidationError:
                complaint = f"{quoted(address)} is not an email address."
                raise ValidationError({"emails": complaint}) from None
        if self.addresses and not settings.EMAIL_URL:
            raise ValidationError({"emails": NO_MAIL_SERVER})


class DailyForecast(models.Model):
    """What the Overview said one morning, which never changes, and what has come of it."""

    class Verdict(models.TextChoices):
        INSIDE = "inside", "Inside the range"
        ABOVE = "above", "More than forecast"
        BELOW = "below", "Fewer than forecast"
        WAITING = "waiting", "Waiting for data"
        UNKNOWN = "unknown", "Too many unknown"

    day = models.DateField()
    teams = models.TextField(blank=True, help_text="The ids of the teams that it is for, if any.")
    at = models.DateTimeField()
    data_until = models.DateTimeField(null=True, help_text="How far the data reached by then.")
    is_reconstructed = models.BooleanField(
        default=False, help_text="It was worked out afterwards, from what was known that morning."
    )
    due = models.PositiveIntegerField()
    expected_late = models.FloatField()
    low = models.PositiveIntegerField()
    high = models.PositiveIntegerField()
    orders = models.BinaryField(help_text="Their keys and deadlines, kept for some weeks.")

    late = models.PositiveIntegerField(null=True, help_text="Blank until its week is over.")
    cancelled = models.PositiveIntegerField(default=0)
    postponed = models.PositiveIntegerField(
        default=0, help_text="A hold has kept their deadline from coming."
    )
    unknown = models.PositiveIntegerField(default=0)
    waiting = models.PositiveIntegerField(
        default=0, help_text="No data has reached their deadline."
    )
    late_orders = models.BinaryField(default=bytes)

    class Meta:
        ordering = ["day"]
        constraints = [models.UniqueConstraint(fields=["teams", "day"], name="one_forecast_a_day")]

    def __str__(self) -> str:
        return f"Forecast of {self.day}"

    @property
    def on_time(self) -> int:
        others = self.cancelled + self.postponed + self.unknown + self.waiting
        return self.due - (self.late or 0) - others

    @property
    def verdict(self) -> Verdict:
        """It is given only if it would hold however the unsettled orders had ended."""
        least = self.late or 0
        most = least + self.unknown + self.waiting
        if least > self.high:
            return self.Verdict.ABOVE
        if most < self.low:
            return self.Verdict.BELOW
        if least >= self.low and most <= self.high:
            return self.Verdict.INSIDE
        return self.Verdict.WAITING if self.waiting else self.Verdict.UNKNOWN

    @property
    def is_settled(self) -> bool:
        return self.verdict not in (self.Verdict.WAITING, self.Verdict.UNKNOWN)

    @property
    def had_old_data(self) -> bool:
        return bool(self.data_until and self.at - self.data_until > OLD_DATA)


class Week(models.Model):
    """How the orders that were due in one week ended. It can always be worked out again."""

    monday = models.DateField()
    teams = models.TextField(blank=True, help_text="The ids of the teams that it is for, if any.")
    judged = models.PositiveIntegerField()
    late = models.PositiveIntegerField()
    late_orders = models.BinaryField()

    class Meta:
        ordering = ["monday"]
        constraints = [models.UniqueConstraint(fields=["teams", "monday"], name="each_week_once")]

    def __str__(self) -> str:
        return f"Week of {self.monday}"

    @property
    def late_share(self) -> float:
        return self.late / self.judged


class Review(models.Model):
    """The last time that weeks and forecasts were judged. There is at most one."""

    at = models.DateTimeField()
    revision = models.BigIntegerField()
    trial_verdict = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Review at {self.at}"
