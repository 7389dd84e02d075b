_target_: cwtloc.datasets.small.bogazici
