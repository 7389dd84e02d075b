# No early stopping and no checkpoints.
