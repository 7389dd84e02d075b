_target_: cwtloc.wavelets.morse
beta: 20
gamma: 3
