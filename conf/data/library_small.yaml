_target_: cwtloc.survey.public.library_small
