# Written by `make tuning`.
defaults: [/model/ann@_here_, _self_]
