defaults: [auto, _self_]
name: device
