"""Methods that run outside cwtloc: the split goes out, and predictions come back."""
