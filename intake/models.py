from django.db import models


class Attribute(models.Model):
    """A free-form column that has been loaded for a job, and that rules can therefore name."""

    job = models.CharField(max_length=30)
    name = models.CharField(max_length=200)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["job", "name"], name="attribute_name")]

    def __str__(self) -> str:
        return self.name
