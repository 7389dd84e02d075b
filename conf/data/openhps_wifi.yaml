_target_: cwtloc.datasets.small.tabled
name: openhps_wifi
