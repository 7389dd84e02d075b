# Any other argument of Lightning's Trainer can be added, as in +trainer.accumulate_grad_batches=4.
_target_: pytorch_lightning.Trainer
accelerator: auto # a GPU, if it passes a small trial
devices: 1
precision: null # null is 32-true, or bf16-mixed for large batches on a CPU that has bfloat16
max_epochs: null # either of these replaces the length in `training`
max_steps: null
check_val_every_n_epoch: null # null is every epoch, unless that is under training.validation_steps
gradient_clip_val: null
num_sanity_val_steps: 0
log_every_n_steps: 50
enable_progress_bar: null # null is on a terminal
enable_model_summary: false
