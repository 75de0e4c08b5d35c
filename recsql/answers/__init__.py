"""Predictions and lists, from the stored fits."""
