_target_: torch.optim.lr_scheduler.ReduceLROnPlateau
factor: 0.3
patience: 1 # validations without a gain that it sits out
