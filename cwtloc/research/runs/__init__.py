"""A run's folder: its record, its identity and its checkpoint."""
