"""Making models from the stored survey, and deciding which of them answers."""
