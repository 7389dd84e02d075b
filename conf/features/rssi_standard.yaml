# Standardised, which suits the CNN.
defaults: [rssi, _self_]
scaling: standard
