_target_: cwtloc.survey.public.dsi
