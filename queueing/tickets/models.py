from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from queueing.engine.models import Event, Item, Rule, TimedQueueSettings
from queueing.journeys.columns import assignee_field

TRADE_OFFS = ("min_precision", "min_recall", "daily_capacity")


class Ticket(Item):
    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(
        null=True, db_index=True, help_text="The last closing. Earlier ones are events."
    )
    escalated_at = models.DateTimeField(null=True)
    escalation_kind = models.CharField(max_length=200, blank=True)
    customer = models.CharField(max_length=200, blank=True)
    assignee = assignee_field()
    earlier_probability = models.FloatField(null=True)

    class Meta(Item.Meta):
        indexes = [models.Index(fields=["customer"])]


class TicketEvent(Event):
    item = models.ForeignKey(Ticket, models.CASCADE, related_name="events", db_index=False)
    assignee = assignee_field()


def share(help_text: str) -> models.FloatField:
    return models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0.001), MaxValueValidator(1)],
        help_text=help_text,
    )


class TicketSettings(TimedQueueSettings):
    horizon_days = models.FloatField(
        default=7,
        validators=[MinValueValidator(1), MaxValueValidator(90)],
        help_text=(
            "The model predicts an escalation within this many days. "
            "It follows at the next training."
        ),
    )
    ignore_within_hours = models.FloatField(
        default=24,
        validators=[MinValueValidator(0), MaxValueValidator(24 * 90)],
        help_text=(
            "Tickets that escalated this soon after opening are left out: "
            "nobody could have stepped in."
        ),
    )
    ignored_kinds = models.CharField(
        max_length=500,
        blank=True,
        help_text="Kinds of escalation to leave out, separated by commas.",
    )
    min_precision = share(
        "The share of alerts that must be right, from 0 to 1. Set only one of these three."
    )
    min_recall = share("The share of escalations that must get an alert, from 0 to 1.")
    daily_capacity = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01)],
        help_text="How many new alerts a day the team can handle.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "ticket settings"

    def __str__(self) -> str:
        return "Ticket settings"

    @property
    def trade_off(self) -> tuple[str, float] | None:
        for name in TRADE_OFFS:
            if getattr(self, name):
                return name, getattr(self, name)
        return None

    def clean(self) -> None:
        """A newly chosen trade-off replaces the old one."""
        super().clean()
        stored = self.current()
        filled = [name for name in TRADE_OFFS if getattr(self, name) is not None]
        chosen = [name for name in filled if getattr(self, name) != getattr(stored, name)]
        if len(chosen) > 1:
            raise ValidationError(f"Set only one of {', '.join(TRADE_OFFS)}.")
        for name in TRADE_OFFS:
            if chosen and name not in chosen:
                setattr(self, name, None)


class TicketRule(Rule):
    class Meta:
        proxy = True
