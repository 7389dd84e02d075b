defaults:
  - override job_logging: none
  - override hydra_logging: none

# A folder is named after its config, so the same command finds its earlier runs.
run:
  dir: ${runs_dir}/${run_folder:}
sweep:
  dir: ${runs_dir}
  subdir: ${run_folder:}
output_subdir: null
job:
  name: train
  chdir: false
help:
  app_name: cwtloc train
