_target_: cwtloc.survey.public.mall
