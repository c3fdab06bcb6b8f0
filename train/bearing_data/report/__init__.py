"""The HTML report of one recording: a single page that needs nothing else."""

from bearing_data.report.page import Report

__all__ = ["Report"]
