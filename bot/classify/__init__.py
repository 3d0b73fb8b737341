"""Labels for reports: the ONNX cascade, its thresholds, and the phrases behind each label."""

from bot.classify.classifier import Classifier

__all__ = ["Classifier"]
