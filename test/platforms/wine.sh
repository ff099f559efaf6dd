#!/usr/bin/env bash
# Runs Windows' Node, with Windows' builds of every dependency, in a copy of this clone under Wine.
# usage: test/platforms/wine.sh NODE_ARGUMENTS...
# It needs Debian's wine, xvfb and binutils, and micromamba. Dawn reaches the cached lavapipe through Vulkan.
set -euo pipefail
clone=$(realpath "$(dirname "$0")/../..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lumengrad
home=$cache/wine
copy=$home/prefix/drive_c/"my lumengrad"
# Direct3D 12 is turned off, since Wine 8 lacks the shared fences that Dawn needs to open it.
export WINEPREFIX=$home/prefix WINEDEBUG=${WINEDEBUG:--all} WINEDLLOVERRIDES="mscoree,mshtml,d3d12,winedbg.exe="
export VK_ICD_FILENAMES=$cache/lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json XDG_RUNTIME_DIR=$home
[[ ${DISPLAY:-} ]] || exec xvfb-run --auto-servernum "$0" "$@"
# One run at a time, since they share the copy and the Wine server.
mkdir -p "$cache" && exec 9>"$home.lock" && flock 9
trap 'wineserver --kill || true' EXIT

if [[ ! -e $home/ready ]]; then
  rm -rf "$home" && mkdir -p "$home"
  CONDA_OVERRIDE_WIN=10 micromamba create -qy -p "$home/node" --platform win-64 -c conda-forge nodejs=22
  wine winecfg -v win10
  # Node's dependencies call ProcessPrng, which Wine 8 lacks. This library forwards it to its older name.
  printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$home/prng.def"
  ld -m i386pep --shared --entry 0 "$home/prng.def" -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
  : >"$home/ready"
fi

mkdir -p "$copy" && cd "$copy"
git -C "$clone" ls-files -z --cached --others --exclude-standard | tar -C "$clone" --null -T - --ignore-failed-read -c | tar -x
if ! cmp -s package-lock.json "$home/installed.json"; then
  npm ci --os=win32 --cpu=x64 --ignore-scripts --no-audit --no-fund --loglevel=error >&2
  cp "$WINEPREFIX/drive_c/windows/system32/vulkan-1.dll" node_modules/webgpu/dist/win32-x64
  cp package-lock.json "$home/installed.json"
fi
rm -rf dist && cp -r "$clone/dist" .

# Node cannot use Wine's pipes or terminal as its output, so that goes through a file.
unset XDG_CACHE_HOME
status=0
# Wine would load the system's X libraries first, which are too old for that lavapipe.
export LD_LIBRARY_PATH=$cache/lavapipe/lib
WINEPATH=$(wine winepath -w "$home/node") wine "$home/node/node.exe" "$@" <"/dev/null" >"$home/output" 2>&1 || status=$?
cat "$home/output"
exit $status
