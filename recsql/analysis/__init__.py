"""How good and how stable the models are."""
