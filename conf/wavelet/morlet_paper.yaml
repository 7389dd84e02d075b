# The analytic wavelet whose real part is the paper's Eq. 1.
defaults: [morlet, _self_]
real: false
