_target_: cwtloc.survey.public.tampere
