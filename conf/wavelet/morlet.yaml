_target_: cwtloc.wavelets.morlet
mu: 5
real: true
