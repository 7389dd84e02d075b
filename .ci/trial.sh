# What the trials of an install share. Sourcing it moves to a scratch folder, where the checkout cannot be imported.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
trial=$(mktemp -d)
trap 'rm -rf "$trial"' EXIT
cd "$trial"
unset PYTHONPATH
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 # trials run side by side
python=${PYTHON:-python3}

site_packages() {
  "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
}

# Lend ENV what .venv holds, all but cwtloc itself, to save installing torch again.
borrow_dependencies() {
  mkdir borrowed
  find "$(site_packages "$checkout/.venv")" -mindepth 1 -maxdepth 1 ! -name '*cwtloc*' -exec ln -s -t borrowed {} +
  echo "$trial/borrowed" >"$(site_packages "$1")/borrowed.pth"
}

# Use ENV's MODEL as a practitioner would, on the files of survey.py.
use_model() {
  "$1/bin/cwtloc" predict "$2" later.csv >answers.csv
  [ "$(wc -l <answers.csv)" -eq "$(wc -l <later.csv)" ]
  "$1/bin/cwtloc" evaluate "$2" later.csv
  "$1/bin/python" "$checkout/.ci/serve.py" "$1/bin/cwtloc" "$2"
}

set -x
