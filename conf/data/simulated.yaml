# A simulated survey of the paper's site.
_target_: cwtloc.datasets.simulated.simulate
shape: ${oc.select:task.simulated_shape,points} # rooms: 225 scans; points: 3,000 scans
seed: 0
