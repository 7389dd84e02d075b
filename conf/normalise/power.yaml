_target_: cwtloc.features.PowerNormalisation
power: 2
floor_dbm: -105
span_db: 60
