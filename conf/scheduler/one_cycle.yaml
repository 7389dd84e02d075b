# It rises to the optimizer's rate and falls again, over the whole training.
_target_: torch.optim.lr_scheduler.OneCycleLR
pct_start: 0.15
