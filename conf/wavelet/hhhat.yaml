# Hilbert analytic Hermitian hat.
_target_: cwtloc.wavelets.named
family: hhhat
mu: 5
