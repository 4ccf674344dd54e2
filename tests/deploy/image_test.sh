#!/usr/bin/env bash
# Builds the Dockerfile with buildah and runs the image as its own user, on a read-only root.
# Needs root. Without BASE_IMAGE it makes a stand-in base with debootstrap, so no image is pulled.
set -euo pipefail
cd "$(dirname "$0")/../.."

fail() {
  echo "image test: $*" >&2
  exit 1
}

[ "$(id -u)" = 0 ] || fail "run it as root"
command -v buildah >/dev/null || fail "install buildah"
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
export BUILDAH_ISOLATION=chroot
builder() { buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

make_stand_in_base() {
  command -v debootstrap >/dev/null || fail "install debootstrap, or set BASE_IMAGE"
  debootstrap --variant=minbase --include=python3,python3-pip,python3-venv,ca-certificates \
    bookworm "$work/base" >"$work/log" 2>&1 || fail "debootstrap: $(tail -n 3 "$work/log")"
  rm -rf "$work"/base/var/cache/apt/archives/*.deb "$work"/base/var/lib/apt/lists/*
  # Like the official Python images, it has no bytecode.
  find "$work/base/usr" -name __pycache__ -prune -exec rm -rf {} +
  local container
  container=$(builder from scratch)
  builder add --quiet "$container" "$work/base" /
  builder config --env PATH=/usr/local/bin:/usr/bin:/bin "$container"
  builder commit --quiet --rm "$container" "$BASE_IMAGE" >/dev/null
}

if [ -z "${BASE_IMAGE:-}" ]; then
  BASE_IMAGE=localhost/stand-in
  echo "Making a stand-in base image"
  make_stand_in_base
fi

echo "Building on $BASE_IMAGE"
build_flags=(--build-arg "BASE_IMAGE=$BASE_IMAGE" --tag localhost/drift-reporter)
# Where pip on this host needs its own CA bundle, pip in the build does too.
if [ -n "${PIP_CERT:-}" ]; then
  build_flags+=(--volume "$PIP_CERT:/etc/ssl/certs/ca-certificates.crt:ro")
fi
builder build "${build_flags[@]}" . >"$work/log" 2>&1 || fail "build: $(tail -n 30 "$work/log")"

setting() { builder inspect --type image --format "{{.OCIv1.Config.$1}}" localhost/drift-reporter; }
[ "$(setting Entrypoint) $(setting Cmd)" = "[drift-reporter] [run]" ] || fail "wrong entrypoint"
[ "$(setting User)" = 65532:65532 ] || fail "the user is $(setting User)"

# buildah run has no --read-only, so the root is remounted in a mount namespace of our own.
root=$(builder mount "$(builder from localhost/drift-reporter)")
read -ra image_environment <<<"$(setting Env | tr -d '[]')"
in_image() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  unshare --mount sh -ec '
    root=$1 user=$2; shift 2
    mount --bind "$root" "$root"
    mount -o remount,bind,ro "$root"
    mount --rbind /dev "$root/dev"
    exec chroot --userspec="$user" "$root" env -i "$@"
  ' sh "$root" "$(setting User)" "${image_environment[@]}" "$@"
}

[ "$(in_image id -u)" = 65532 ] || fail "it does not run as its own user"
refusal=$(in_image touch /tmp/probe 2>&1) && fail "the root is writable"
[[ $refusal == *"Read-only file system"* ]] || fail "unexpected refusal: $refusal"

demo=$(in_image drift-reporter demo) || fail "demo failed"
[[ $demo == *"GITOPS DRIFT"* ]] || fail "demo printed no report: $demo"
echo "$demo"

imports=$(in_image python3 -v -c 'import apprise, boto3, jq, kubernetes, reporter.cli' 2>&1) ||
  fail "an extra is missing: $(grep Error <<<"$imports")"
grep -q "^# code object from '.*/reporter/app/__pycache__/run.*\.pyc'" <<<"$imports" || fail "no bytecode was loaded"
! grep '^# code object from .*\.py$' <<<"$imports" || fail "those modules have no bytecode"

installed=$(in_image python3 -c '
from importlib.metadata import distributions
for found in distributions():
    print(f"{found.name}=={found.version}")')
! grep -v '^drift-reporter==' <<<"$installed" | grep -vixFf constraints.txt ||
  fail "those packages are not pinned in constraints.txt"

echo "image test: passed; the image adds $(du -sm "$root/opt/drift-reporter" | cut -f1) MiB to its base"
