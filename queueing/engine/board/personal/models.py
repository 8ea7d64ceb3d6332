"""What each person keeps of a board for themselves."""

from django.db import models

from accounts.models import User


class Visit(models.Model):
    """When somebody last used a board, from which it tells them what they have missed."""

    person = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    queue = models.CharField(max_length=30)
    seen_at = models.DateTimeField()
    left_at = models.DateTimeField(null=True, help_text="When their latest absence began.")
    is_read = models.BooleanField(default=False, help_text="They have put its news away.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "queue"], name="one_visit_each")]

    def __str__(self) -> str:
        return f"Visit at {self.seen_at}"


class SavedFilter(models.Model):
    person = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    queue = models.CharField(max_length=30)
    name = models.CharField(max_length=60)
    query = models.TextField(help_text="The board's address, after the question mark.")

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["person", "queue", "name"], name="filter_named_once")
        ]

    def __str__(self) -> str:
        return self.name
