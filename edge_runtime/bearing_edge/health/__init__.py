"""Whether a bearing has changed: sensor checks, baselines and alarm states."""
