from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from accounts.models import User
from intake.models import Record
from intake.selectors import attribute_names
from queueing.engine.conditions import OPERATORS, Test, complaint_about
from scoring.registry.models import JobSettings, ModelVersion

MOST_POINTS = 1000


class Item(Record):
    """Something to work on. It keeps the values that it arrived with, and later changes are events."""

    unknown_at = models.DateTimeField(null=True, help_text="When it left the board with its outcome unknown.")
    absent = models.BooleanField(db_default=False, help_text="It left because an export no longer lists it.")
    probability = models.FloatField(null=True)
    factors = models.JSONField(null=True, help_text="What moved the probability: pairs of words and log odds.")
    scored_by = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+", db_index=False)

    class Meta(Record.Meta):
        abstract = True


class Event(models.Model):
    """Something that happened to an item. Each queue adds `item`, and the columns that an event can change."""

    class Origin(models.TextChoices):
        LOG = "log", "A file of events"
        RELOAD = "reload", "A change found by loading the item again"

    at = models.DateTimeField()
    kind = models.CharField(max_length=200, blank=True)
    attributes = models.JSONField(default=dict, help_text="The item's values from this moment on.")
    origin = models.CharField(max_length=10, choices=Origin)
    fingerprint = models.CharField(max_length=32, help_text="Its content, and its number among identical events.")

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["item", "fingerprint"], name="%(class)s_once")]

    def __str__(self) -> str:
        return f"{self.kind or 'Event'} at {self.at}"


class QueueSettings(JobSettings):
    move_hours = models.FloatField(
        default=24,
        validators=[MinValueValidator(0.1), MaxValueValidator(24 * 365)],
        help_text="How many hours a manual move lasts before the ranking takes over again.",
    )
    row_attributes = models.CharField(
        max_length=500,
        blank=True,
        help_text="Attributes to show on each row, separated by commas. Leave it blank for the first few categories.",
    )

    class Meta:
        abstract = True

    @property
    def row_attribute_names(self) -> list[str]:
        return list(dict.fromkeys(name.strip() for name in self.row_attributes.split(",") if name.strip()))

    def clean(self) -> None:
        known = attribute_names(self._meta.app_label)
        if known and (unknown := [name for name in self.row_attribute_names if name not in known]):
            raise ValidationError(
                {"row_attributes": f"No attribute is named {unknown[0]}. There are: {', '.join(known)}."}
            )


class Rule(models.Model):
    """Adds `weight` times its signal to the priority of every item that meets all of its conditions."""

    queue = models.CharField(max_length=30)
    name = models.CharField(max_length=80, help_text="Staff see this as a reason, such as “Hard format”.")
    weight = models.FloatField(
        validators=[MinValueValidator(-MOST_POINTS), MaxValueValidator(MOST_POINTS)],
        help_text="Points of priority: positive to raise, negative to lower. Most priorities are from 10 to 70.",
    )
    signal = models.CharField(max_length=30, blank=True)
    enabled = models.BooleanField(default=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Condition(models.Model):
    rule = models.ForeignKey(Rule, models.CASCADE, related_name="conditions")
    attribute = models.CharField(max_length=200)
    operator = models.CharField(
        max_length=20, choices={key: kind.words for key, kind in OPERATORS.items()}, default="is"
    )
    value = models.CharField(max_length=2000, blank=True, help_text="Separate alternatives with commas: PDF, LaTeX")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.test)

    @property
    def test(self) -> Test:
        return Test(self.attribute, self.operator, self.value)

    def clean(self) -> None:
        if self.operator in OPERATORS and (complaint := complaint_about(self.operator, self.value)):
            raise ValidationError({"value": complaint})


class Move(models.Model):
    """Someone put an item on one side of another. Items are named by primary key within the queue."""

    class Side(models.TextChoices):
        ABOVE = "above"
        BELOW = "below"

    queue = models.CharField(max_length=30)
    tab = models.CharField(max_length=30)
    item = models.BigIntegerField()
    neighbour = models.BigIntegerField()
    side = models.CharField(max_length=5, choices=Side)
    ahead_of = models.JSONField(help_text="Items that it is to stay ahead of, nearest first.")
    behind = models.JSONField(help_text="Items that it is to stay behind, nearest first.")
    from_rank = models.PositiveIntegerField()
    to_rank = models.PositiveIntegerField()
    seen = models.JSONField(help_text="The page that the person was looking at: its moment, filters, model and rows.")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    ends_at = models.DateTimeField(help_text="When it expires, or when it was undone.")
    undone_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["queue", "ends_at"])]

    def __str__(self) -> str:
        return f"Move from {self.from_rank} to {self.to_rank}"
