_target_: cwtloc.datasets.public.tampere
