#!/usr/bin/env bash
# Tries `doctor --setup` where the only system libraries are as old as RHEL 8's or 9's, and trains there.
# usage: test/platforms/old-linux.sh 8|9
# It needs micromamba, and a Node from nodejs.org. The glibc is conda-forge's copy of AlmaLinux's.
set -euo pipefail
cd "$(dirname "$0")/../.."
case $1 in
  8) packages=(sysroot_linux-64=2.28 libstdcxx-ng=9 libgcc-ng=9) ;;
  9) packages=(sysroot_linux-64=2.34 libstdcxx-ng=11 libgcc-ng=11) ;;
esac
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
create() { micromamba create -qy -p "$home/$1" -c conda-forge "${@:2}"; }
create old "${packages[@]}"
create tools bubblewrap
libraries=$home/old/x86_64-conda-linux-gnu/sysroot/lib64
cp -L "$home"/old/lib/lib{stdc++.so.6,gcc_s.so.1} "$libraries"

# The old libraries cover this system's own.
on_old_system() {
  XDG_CACHE_HOME=$home/cache "$home/tools/bin/bwrap" --dev-bind / / --bind "$libraries" /usr/lib64 \
    --bind "$libraries" /usr/lib/x86_64-linux-gnu --ro-bind /dev/null /etc/ld.so.cache "$@"
}
on_old_system node dist/cli/main.js --version
on_old_system node dist/cli/main.js doctor && exit 1
on_old_system node dist/cli/main.js doctor --setup && exit 1
export PATH=$home/cache/lumengrad/node/bin:$PATH
on_old_system node dist/cli/main.js doctor --setup
on_old_system node test/platforms/train.js
