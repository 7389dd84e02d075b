_target_: cwtloc.wavelets.named
family: bump
mu: 5
s: 1
