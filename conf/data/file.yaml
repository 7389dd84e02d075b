_target_: cwtloc.survey.readers.files.read_train_and_test
path: null # a file, a folder or a list of them
test_path: null
columns: {} # such as +data.columns.Zimmer=room
exclude: null # names or patterns of APs
bluetooth: false
encoding: utf-8-sig
