"""The scripts that turn a distribution's official image into a base."""

from rocstack.distro.bases.bootstrap import PREPARE_BASE
from rocstack.sandbox.protocol import BUILD_USER

# SOURCE, where set, replaces the image's apt sources.
_PREPARE_IMAGE = f"""
export DEBIAN_FRONTEND=noninteractive
# Images leave out documents and manual pages, which some builds read.
rm -f /etc/dpkg/dpkg.cfg.d/docker* /etc/dpkg/dpkg.cfg.d/excludes /etc/apt/apt.conf.d/docker-*
if [ "$(dpkg-divert --truename /usr/bin/man)" = /usr/bin/man.REAL ]; then
    rm -f /usr/bin/man
    dpkg-divert --quiet --remove --rename /usr/bin/man
fi
# Ubuntu's has a user of its own in the builder's place.
sed -i '/^[^:]*:[^:]*:{BUILD_USER}:/d' /etc/passwd /etc/group
{PREPARE_BASE.strip()}
if [ -n "$SOURCE" ]; then
    rm -f /etc/apt/sources.list.d/*
    printf '%s\\n' "$SOURCE" > /etc/apt/sources.list
fi
"""
ADOPT_IMAGE = f"""{_PREPARE_IMAGE}\
apt-get update --error-on=any
apt-get dist-upgrade --yes --no-install-recommends
apt-get install --yes --no-install-recommends build-essential
apt-get clean
"""
# An image holds more than a build daemon's base, and no derived list could name what it holds.
TRIM_IMAGE = r"""
installed() { dpkg-query --show --showformat '${Package} ${Essential}\n'; }
alone='-o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts=- -o Dir::Cache=/tmp'
apt-cache $alone depends --recurse --important \
    apt build-essential $(installed | sed -n 's/ yes$//p') > /tmp/needed
extra=$(installed | cut -d ' ' -f 1 | grep -vxFf /tmp/needed) || true
[ -z "$extra" ] || apt-get $alone purge --yes --allow-remove-essential $extra
"""
# Leaves exactly the packages in the folder DEBS, which has a NAME.deb for each.
ADOPT_IMAGE_LOCKED = f"""{_PREPARE_IMAGE}\
set -- "$DEBS"/*.deb
for name in $(dpkg-query --show --showformat '${{Package}}\\n'); do
    [ -e "$DEBS/$name.deb" ] || set -- "$@" "$name-"
done
apt-get install --yes --no-install-recommends --purge --allow-downgrades --allow-remove-essential \\
    -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts=- -o APT::Sandbox::User=root "$@"
apt-get clean
"""
