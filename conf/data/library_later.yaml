# Trained on month 1 and tested two years later.
defaults: [library, _self_]
test_month: 25
