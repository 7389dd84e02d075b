defaults: [auto, _self_]
name: random
