_target_: cwtloc.datasets.public.dsi
