"""`drift_age_for`: thresholds by diagnosis and by reason."""

from collections.abc import Mapping

from reporter.rules.copies import changed
from reporter.rules.findings import Finding


def with_threshold_for(
    finding: Finding,
    reason: str | None,
    diagnosis: str | None,
    by_word: Mapping[str, float],
    usual: float,
) -> Finding:
    """The object's own annotation wins, then the diagnosis, and then the reason."""
    if finding.has_own_threshold or not by_word:
        return finding
    threshold = by_word.get(diagnosis or "", by_word.get(reason or "", usual))
    return changed(finding, threshold=threshold)
