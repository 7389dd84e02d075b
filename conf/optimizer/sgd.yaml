# The paper's rate. The rest are MATLAB's defaults.
_target_: torch.optim.SGD
lr: 0.01
momentum: 0.9
weight_decay: 0.0001
