_target_: cwtloc.survey.public.robot
