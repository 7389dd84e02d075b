# Complex Mexican hat.
_target_: cwtloc.wavelets.named
family: cmhat
mu: 1
s: 1
