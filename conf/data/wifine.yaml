_target_: cwtloc.datasets.public.wifine
