from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from queueing.engine.models import Event, Item, QueueSettings, Rule
from queueing.journeys.columns import assignee_field


class Lead(Item):
    created_at = models.DateTimeField()
    converted_at = models.DateTimeField(null=True)
    lost_at = models.DateTimeField(null=True, db_index=True)
    assignee = assignee_field()
    earlier_probability = models.FloatField(null=True)
    first_probability = models.FloatField(null=True, help_text="At its creation.")


class LeadEvent(Event):
    item = models.ForeignKey(Lead, models.CASCADE, related_name="events", db_index=False)
    assignee = assignee_field()
    answered = models.SmallIntegerField(null=True, help_text="For a call, 1 or 0.")
    callback_at = models.DateTimeField(
        null=True, help_text="For a call, when the lead is to be called again."
    )


class LeadSettings(QueueSettings):
    horizon_days = models.FloatField(
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(180)],
        help_text=(
            "The model predicts a conversion within this many days of creation. "
            "It follows at the next training."
        ),
    )
    conversions_given_up = models.FloatField(
        default=0.02,
        validators=[MinValueValidator(0), MaxValueValidator(0.5)],
        help_text=(
            "The share of conversions, from 0 to 0.5, "
            "that may be among the leads marked as not workable."
        ),
    )
    rank_by_value = models.BooleanField(
        "rank by chance times value",
        default=False,
        help_text=(
            "A 10% chance of 9,000 then comes before a 50% chance of 1,000. "
            "A lead with no value counts as a typical one. "
            "Say which column is the value under Data → Attributes."
        ),
    )
    rest_hours = models.FloatField(
        default=4,
        validators=[MinValueValidator(0), MaxValueValidator(24 * 90)],
        help_text=(
            "How many hours a lead stays off the call list after a call, "
            "unless a callback time was given."
        ),
    )

    class Meta:
        verbose_name = verbose_name_plural = "lead settings"

    def __str__(self) -> str:
        return "Lead settings"


class LeadRule(Rule):
    class Meta:
        proxy = True
