_target_: cwtloc.readers.files.read_train_and_test
path: null # a file, a folder or a list of them
test_path: null
columns: {} # such as +data.columns.Zimmer=room
exclude: null # names or patterns of APs
bluetooth: false
# The rest are the reading options of docs/survey-files.md.
encoding: null
unit: null
strengths: null
sheet: null
no_header: false
rooms_from: null
gps: false
dates: null
