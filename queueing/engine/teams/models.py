from django.core.exceptions import ValidationError
from django.db import models

from accounts import jobs
from accounts.models import User
from intake import limits
from intake.models import EditableRecord
from queueing.engine.ranking.conditions import complaint_about
from queueing.engine.teams import values

LONGEST_VALUE = 5000


class Team(EditableRecord):
    """A condition on a queue's items, and the people who see only the items that meet it."""

    name = models.CharField(
        max_length=limits.NAME_LENGTH,
        blank=True,
        help_text="What people call it. Leave it blank to use the id.",
    )
    queue = models.CharField(max_length=30)
    attribute = models.CharField(
        max_length=limits.NAME_LENGTH,
        blank=True,
        help_text="The column that says which team an item belongs to.",
    )
    value = models.CharField(
        "is",
        max_length=LONGEST_VALUE,
        blank=True,
        help_text="Separate alternatives with commas: North, East",
    )
    members = models.ManyToManyField(User, blank=True, related_name="teams")

    class Meta(EditableRecord.Meta):
        ordering = ["queue", "reference"]

    def __str__(self) -> str:
        return self.name or self.reference

    @property
    def addresses(self) -> list[str]:
        members = self.members.filter(is_active=True).exclude(email="")
        return list(members.values_list("email", flat=True))

    @property
    def works_on(self) -> str:
        title = jobs.title_of(self.queue)
        if not self.attribute:
            return title
        return f"{title} whose {self.attribute} is {values.in_words(self.value)}"

    def clean(self) -> None:
        if self.attribute and not values.listed_in(self.value):
            raise ValidationError({"value": f"Say which value of {self.attribute} is the team's."})
        if self.value and not self.attribute:
            raise ValidationError({"attribute": "Say which column has that value."})
        complaint = complaint_about("is", self.value) if self.value else ""
        if complaint:
            raise ValidationError({"value": complaint})
