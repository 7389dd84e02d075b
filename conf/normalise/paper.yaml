_target_: cwtloc.features.PaperNormalisation
unheard_dbm: -120
cutoff_dbm: -110
