from datetime import datetime

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import User
from intake import limits
from intake.models import Record
from scoring.registry.models import JobSettings, ModelVersion
from triage.ml import optimiser

JOB = "triage"
USUAL_AUDIT_SHARE = 0.02
LEAST_AUDIT_SHARE = 0.001
MOST_REASONS = 9
BENCH_ORDER = ["received_at", "id"]
READ_BY_THE_BENCH = [
    "scored_by",
    "chance",
    "draw",
    "decided_at",
    "held_until",
    "skipped_at",
    "is_open",
]
COST = [MinValueValidator(0), MaxValueValidator(10**9)]
SHARE = [MinValueValidator(0), MaxValueValidator(1)]


class Decision(models.TextChoices):
    SELL = optimiser.SELL
    CHECK = optimiser.CHECK
    RECYCLE = optimiser.RECYCLE


class Outcome(models.TextChoices):
    GOOD = "good"
    BAD = "bad"


class OutcomeSource(models.TextChoices):
    CHECK = "check"
    AUDIT = "audit"
    RETURN = "return"


class Terms(models.Model):
    """What thresholds are tuned for."""

    bad_sold = models.FloatField(
        "cost of selling a bad item",
        null=True,
        blank=True,
        validators=COST,
        help_text="Such as a refund, the shipping and lost goodwill. "
        "Until the three costs are set, every item is checked.",
    )
    good_recycled = models.FloatField(
        "cost of recycling a good item",
        null=True,
        blank=True,
        validators=COST,
    )
    check = models.FloatField(  # type: ignore[assignment]
        "cost of checking an item",
        null=True,
        blank=True,
        validators=COST,
        help_text="If you set a limit below, you can leave this blank. The bench is then kept "
        "busy up to that limit.",
    )
    max_checked = models.FloatField(
        "most that the bench can check",
        null=True,
        blank=True,
        validators=SHARE,
        help_text="A share of all items: 0.3 is 30%. Blank for no limit. Audits come on top.",
    )
    audit_share = models.FloatField(
        "random audits",
        default=USUAL_AUDIT_SHARE,
        validators=SHARE,
        help_text=(
            "Of the items that would skip the bench, this share is checked at random: 0.02 is 2%. "
            "It is how you find out whether the model is right."
        ),
    )

    class Meta:
        abstract = True

    def clean(self) -> None:
        if 0 < (self.audit_share or 0) < LEAST_AUDIT_SHARE:
            raise ValidationError({"audit_share": f"Enter 0, or at least {LEAST_AUDIT_SHARE}."})

    @property
    def cap(self) -> float:
        return 1.0 if self.max_checked is None else self.max_checked

    @property
    def costs(self) -> optimiser.Costs | None:
        """None until enough is known to tune. With a cap, the cost of a check may be blank."""
        if self.bad_sold is None or self.good_recycled is None:
            return None
        if self.check is None and self.max_checked is None:
            return None
        return optimiser.Costs(self.bad_sold, self.good_recycled, self.check or 0.0)

    @property
    def terms(self) -> dict[str, float | None]:
        return {field.name: getattr(self, field.name) for field in Terms._meta.fields}


class TriageSettings(Terms, JobSettings):
    largest_shift = models.FloatField(
        "largest change without approval",
        default=0.1,
        validators=SHARE,
        help_text="Thresholds follow new verdicts by themselves. If that would send more than "
        "this share of items somewhere else, it waits for you: 0.1 is 10%.",
    )
    defect_reasons = models.CharField(
        max_length=limits.NAME_LENGTH,
        blank=True,
        default="Damaged, Wrong size, Poor finish, Does not work",
        help_text="Up to nine, separated by commas. They are the keys 1 to 9 at the bench.",
    )
    hold_minutes = models.PositiveIntegerField(
        "minutes to check an item",
        default=10,
        validators=[MinValueValidator(1), MaxValueValidator(24 * 60)],
        help_text="After this long with no verdict, another inspector can take the item.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "triage settings"

    def __str__(self) -> str:
        return "Triage settings"

    def clean(self) -> None:
        super().clean()
        if len(self.reasons) > MOST_REASONS:
            raise ValidationError({"defect_reasons": f"Enter {MOST_REASONS} reasons at most."})

    @property
    def reasons(self) -> list[str]:
        reasons = [reason.strip() for reason in self.defect_reasons.split(",")]
        return list(dict.fromkeys(reason for reason in reasons if reason))


class Thresholds(Terms):
    """Two thresholds on one model's scores, and their promise. The latest applied is in force."""

    class State(models.TextChoices):
        APPLIED = "applied"
        WAITING = "waiting"
        DECLINED = "declined"

    class Cause(models.TextChoices):
        SETTINGS = "settings", "Settings changed"
        MODEL = "model", "Model published"
        RETUNED = "retuned", "New verdicts came in"
        APPROVED = "approved", "Large change approved"

    created_at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    cause = models.CharField(max_length=10, choices=Cause)
    state = models.CharField(max_length=10, choices=State, default=State.APPLIED)
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    low = models.FloatField(default=0.0)
    high = models.FloatField(default=1.0)
    is_by_hand = models.BooleanField(
        default=False,
        help_text="Workers leave such thresholds as they are.",
    )
    promised = models.FloatField(null=True, help_text="The cost per item, audits included.")
    share_checked = models.FloatField(default=1.0)
    shift = models.FloatField(
        null=True,
        help_text="The share of items moved since a person last had a say.",
    )

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "thresholds"

    def __str__(self) -> str:
        if self.low == 0 and self.high == 1:
            return "Check everything"
        recycle = f"Recycle below {100 * self.low:g}%" if self.low else "Recycle nothing"
        sell = f"sell from {100 * self.high:g}%" if self.high < 1 else "sell nothing unchecked"
        return f"{recycle}, {sell}"

    @property
    def cuts(self) -> optimiser.Cuts:
        return optimiser.Cuts(self.low, self.high)


# The field `check` hides Django's `Model.check()`. Instances keep their value, and the classes get
# the method back.
del Terms.check, TriageSettings.check, Thresholds.check


class Item(Record):
    """Until its decision is final, its chance and the thresholds in force say where it goes."""

    received_at = models.DateTimeField()
    score = models.FloatField(null=True, help_text="From an outside scanner.")
    score_unreadable = models.BooleanField(db_default=False)
    draw = models.FloatField(help_text="Its lot for audits.")

    chance = models.FloatField(null=True, help_text="That it is good. None if it must be checked.")
    concern = models.CharField(max_length=300, db_default="", help_text="Why it has no chance.")
    scored_by = models.IntegerField(null=True, help_text="The model version's key.")

    decision = models.CharField(max_length=10, choices=Decision, db_default="")
    is_audit = models.BooleanField(db_default=False)
    decided_at = models.DateTimeField(null=True)
    thresholds = models.ForeignKey(
        Thresholds,
        models.PROTECT,
        null=True,
        related_name="+",
        db_index=False,
    )

    is_open = models.BooleanField(help_text="It has no outcome, and has not been sold or recycled.")
    held_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    held_until = models.DateTimeField(null=True)
    skipped_at = models.DateTimeField(null=True)

    outcome = models.CharField(max_length=10, choices=Outcome, db_default="")
    outcome_source = models.CharField(max_length=10, choices=OutcomeSource, db_default="")
    defect_reason = models.CharField(max_length=limits.NAME_LENGTH, db_default="")
    judged_at = models.DateTimeField(null=True)
    inspector = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    weight = models.FloatField(
        null=True,
        help_text="How many items its verdict speaks for. None if that goes by the audit share.",
    )
    returned_at = models.DateTimeField(null=True)
    return_reason = models.CharField(
        max_length=limits.NAME_LENGTH,
        db_default="",
        help_text="For a return that came after a verdict.",
    )

    class Meta(Record.Meta):
        indexes = [
            models.Index(fields=["received_at", "draw"]),
            models.Index(
                fields=["scored_by", "chance"],
                condition=Q(is_open=True),
                name="open_items",
            ),
            # It has all that the bench asks about, so counting a long backlog reads no rows.
            models.Index(
                fields=BENCH_ORDER + READ_BY_THE_BENCH,
                condition=Q(is_open=True),
                name="bench_items",
            ),
            models.Index(
                fields=["held_until"],
                condition=Q(held_until__isnull=False),
                name="held_items",
            ),
            models.Index(
                fields=["decided_at"],
                condition=Q(decided_at__isnull=False),
                name="decided_items",
            ),
            models.Index(
                fields=["judged_at"],
                condition=Q(judged_at__isnull=False),
                name="judged_items",
            ),
            models.Index(
                fields=["returned_at"],
                condition=Q(returned_at__isnull=False),
                name="returned_items",
            ),
            models.Index(fields=["id"], condition=Q(weight=None), name="unweighted_audits"),
        ]

    def holder(self, now: datetime) -> User | None:
        return self.held_by if self.held_until and self.held_until > now else None
