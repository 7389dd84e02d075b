"""Training: the only home of Lightning and W&B."""
