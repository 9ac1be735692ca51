# shellcheck shell=bash
# What scripts/run, scripts/test and .ci/run share. Sourced, not run.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build=$root/build

have() { command -v "$1" >/dev/null; }

apt_install() {
  if ! have apt-get; then
    echo "heddle: install what Debian calls $*" >&2
    exit 2
  fi
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "heddle: installing $*"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# need PROGRAM:PACKAGE...
need() {
  local pair missing=()
  for pair; do have "${pair%:*}" || missing+=("${pair#*:}"); done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# configure FOLDER [CMAKE OPTION...]
# CMake decides which libraries are missing, and lists their packages (cmake/dependencies.cmake).
configure() {
  local folder=$1 missing output status=0
  need cmake:cmake ninja:ninja-build "${CXX:-g++}:g++"
  local command=(cmake -S "$root" -B "$folder" -G Ninja "${@:2}")
  rm -f "$folder/missing_packages.txt"
  # An error that installing is about to mend is not shown.
  output=$("${command[@]}" 2>&1) || status=$?
  if [[ ! -s $folder/missing_packages.txt ]]; then
    echo "$output"
    return "$status"
  fi
  mapfile -t missing <"$folder/missing_packages.txt"
  apt_install "${missing[@]}"
  "${command[@]}"
}

# Sets `python` to an interpreter that has the given modules: $PYTHON or the system's, else one
# under build/.
python_with() {
  local check
  check="import $(IFS=,; echo "$*")"
  need python3:python3
  local base=${PYTHON:-python3}
  for python in "$(command -v "$base")" "$build/venv/bin/python3"; do
    "$python" -c "$check" 2>/dev/null && return
  done
  "$base" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  "$base" -m venv --system-site-packages "$build/venv"
  "$python" -m pip install --quiet "$@"
}
