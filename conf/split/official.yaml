defaults: [auto, _self_]
name: official
