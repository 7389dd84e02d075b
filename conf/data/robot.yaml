_target_: cwtloc.datasets.public.robot
