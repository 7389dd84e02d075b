_target_: torch.optim.RMSprop
lr: 0.001
