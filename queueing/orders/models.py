from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from queueing.engine.models import Event, Item, QueueSettings, Rule


class Order(Item):
    placed_at = models.DateTimeField()
    due_at = models.DateTimeField(help_text="The first deadline. Later ones are events.")
    accepted_at = models.DateTimeField(null=True)
    completed_at = models.DateTimeField(null=True, db_index=True)
    cancelled_at = models.DateTimeField(null=True)
    assignee = models.CharField(max_length=200, blank=True)


class OrderEvent(Event):
    item = models.ForeignKey(Order, models.CASCADE, related_name="events", db_index=False)
    due_at = models.DateTimeField(null=True)
    assignee = models.CharField(max_length=200, blank=True)


class OrderSettings(QueueSettings):
    notice_hours = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01), MaxValueValidator(24 * 365)],
        help_text="The least warning that staff can use. Leave it blank for a quarter of the median lead time.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "order settings"

    def __str__(self) -> str:
        return "Order settings"


class OrderRule(Rule):
    class Meta:
        proxy = True
