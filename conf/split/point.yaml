defaults: [auto, _self_]
name: point
