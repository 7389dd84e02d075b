# About one AP wide, which locates best.
_target_: cwtloc.wavelets.morse
beta: 0.25
gamma: 1
