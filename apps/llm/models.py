from django.db import models
from pgvector.django import VectorField


class Embedded(models.Model):
    """Text with its vector. The worker fills in vectors that are missing or were made by another embedder."""

    text = models.TextField()
    # No fixed width, because embedders differ. Compare only vectors whose `embedder` is the current one.
    embedding = VectorField(null=True, editable=False)
    embedder = models.CharField(max_length=200, blank=True, editable=False, db_index=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.text
