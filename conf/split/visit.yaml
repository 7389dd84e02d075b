defaults: [auto, _self_]
name: visit
