# Shared by scripts/run and scripts/test. Messages go to standard error, so --json stays clean.
# shellcheck shell=bash
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$checkout/.venv

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Each argument is PROGRAM_OR_FILE=PACKAGE. A package is installed only if its program is missing.
install_missing() {
  local entry missing=()
  for entry in "$@"; do
    local wanted=${entry%%=*}
    [ -e "$wanted" ] && [[ $wanted == /* ]] && continue
    PATH=$PATH:/usr/sbin:/sbin command -v "$wanted" > /dev/null || missing+=("${entry#*=}")
  done
  [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

install_packages() {
  if ! command -v apt-get > /dev/null; then
    echo "Install these first; their names are Debian's: $*" >&2
    exit 3
  fi
  echo "Installing with apt-get: $*" >&2
  as_root apt-get update -qq >&2 || exit 3
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "$@" > /dev/null || exit 3
}

find_python() {
  local python
  for python in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; then
      echo "$python"
      return
    fi
  done
  return 1
}

install_sandbox_tools() {
  install_missing bwrap=bubblewrap mmdebstrap=mmdebstrap unshare=util-linux mount=mount git=git \
    /usr/share/keyrings/debian-archive-keyring.gpg=debian-archive-keyring \
    /etc/ssl/certs/ca-certificates.crt=ca-certificates
}

# The argument is what pip gets after the checkout's path: "" or "[dev]".
install_rocstack() {
  local stamp=$venv/.installed$1
  cmp -s "$checkout/pyproject.toml" "$stamp" && return
  if [ ! -x "$venv/bin/pip" ]; then
    find_python > /dev/null || install_packages python3 python3-venv
    # Ubuntu 22.04's own Python is 3.10.
    find_python > /dev/null || install_packages python3.11 python3.11-venv
    "$(find_python)" -m venv "$venv"
  fi
  echo "Installing rocstack$1 and its Python libraries into $venv" >&2
  "$venv/bin/pip" install --quiet --disable-pip-version-check --editable "$checkout$1" >&2 || exit 3
  cp "$checkout/pyproject.toml" "$stamp"
}
