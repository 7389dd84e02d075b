defaults:
  - csv@csv
  - tensorboard@tensorboard
  - wandb@wandb
