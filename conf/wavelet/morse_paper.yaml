# MATLAB's default, which the paper used.
defaults: [morse, _self_]
beta: 20
gamma: 3
