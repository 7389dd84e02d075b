_target_: cwtloc.survey.public.uji
