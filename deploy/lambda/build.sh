#!/usr/bin/env bash
# Builds the function's code in build/lambda, where template.yaml looks for it. Needs no Docker.
set -euo pipefail
cd "$(dirname "$0")/../.."

python=${PYTHON:-python3.13}
target=build/lambda
limit_bytes=$((250 * 1024 * 1024))

# Bytecode is used only by the version that wrote it, so this must be the template's runtime.
if ! "$python" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 13))' 2>/dev/null; then
  echo "build.sh: Python 3.13 is needed; name it with PYTHON=..." >&2
  exit 2
fi

# From a copy, so that setuptools neither litters the checkout nor packs an earlier build's files.
source_copy=$(mktemp -d)
trap 'rm -rf "$source_copy"' EXIT
cp -R pyproject.toml README.md cron reporter templates "$source_copy"

rm -rf "$target"
# The runtime has glibc 2.34, whatever this host has.
"$python" -m pip install --quiet --disable-pip-version-check --no-compile --target "$target" \
  --platform=manylinux{2014,_2_{17..34}}_x86_64 --only-binary :all: \
  --constraint constraints.txt "${source_copy}[apprise,aws,github]"
# Half of the Kubernetes client is an asyncio twin, which nothing here imports.
rm -rf "${target:?}/bin" "$target/kubernetes/aio"
# Lambda cannot cache bytecode, and a zip does not keep the times that would validate it.
"$python" -m compileall -q -j 0 --invalidation-mode unchecked-hash "$target"

bytes=$(find "$target" -type f -exec cat {} + | wc -c)
echo "$target: $((bytes / 1024 / 1024)) MiB unzipped; Lambda allows $((limit_bytes / 1024 / 1024))"
[ "$bytes" -le "$limit_bytes" ]
