_target_: cwtloc.survey.public.uci
