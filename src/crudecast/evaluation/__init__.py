"""Outcomes, the layout of tables, comparisons with benchmarks, and the audit."""
