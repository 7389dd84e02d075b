# Written by `make tuning`.
defaults: [/augment/awgn@_here_, _self_]
sigma_db: 2
