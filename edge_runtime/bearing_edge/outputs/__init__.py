"""Where verdicts go. Each output is imported only when it is enabled."""
