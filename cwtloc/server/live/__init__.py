"""Where each device is now, and who is told."""
