"""Traces, stored or still growing, made into what the inspector shows."""
