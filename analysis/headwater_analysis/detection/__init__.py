"""Finds labels and fingerprints from a column's values and its name."""

from headwater_analysis.detection.detector import BUILT_IN_LABELS, Detector, holds_sensitive_value
from headwater_analysis.detection.layouts import merged_layouts
from headwater_analysis.detection.patterns import check_pattern
from headwater_analysis.detection.tally import merged_paths
from headwater_analysis.detection.texts import MAX_TEXT_LENGTH

__all__ = [
    "BUILT_IN_LABELS",
    "MAX_TEXT_LENGTH",
    "Detector",
    "check_pattern",
    "holds_sensitive_value",
    "merged_layouts",
    "merged_paths",
]
