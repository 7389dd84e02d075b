# The paper's Eq. 1 itself, whatever a search makes of `morlet`.
defaults: [morlet_paper, _self_]
real: true
