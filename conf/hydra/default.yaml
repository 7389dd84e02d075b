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
  header: |
    Trains and tests one method on one survey. Add --cfg job to a command to see all its settings.

      cwtloc train data=file data.path=survey.csv trainer.max_epochs=20 training.batch_size=32
      cwtloc train -m wavelet=morse,morlet seed=0,1,2
