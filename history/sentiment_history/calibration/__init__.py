"""Measures readings against labels or verdicts, and fits weights and thresholds to them."""
