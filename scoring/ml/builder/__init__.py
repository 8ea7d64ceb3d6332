"""The model builder's maths, which needs no Django. docs/analyst.md describes these names."""

from core.refusal import Refusal
from scoring.ml.builder.collinearity import remove_collinear
from scoring.ml.builder.model import Model
from scoring.ml.builder.pipeline import build_model
from scoring.ml.builder.selection import fit_logistic

__all__ = ["Model", "Refusal", "build_model", "fit_logistic", "remove_collinear"]
