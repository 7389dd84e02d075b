_target_: cwtloc.survey.public.wifine
