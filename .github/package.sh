#!/usr/bin/env bash
# Builds a release's files into DIR: an archive for each of PLATFORMS, a krew manifest that finds
# them under URL, and a chart and a plain manifest that both name IMAGE. Needs go, helm and kubectl.
set -euo pipefail

usage="usage: $0 VERSION IMAGE DIR URL"
version=${1:?$usage} image=${2:?$usage} dist=$(realpath -m "${3:?$usage}") url=${4:?$usage}
cd "$(dirname "$0")/.."
mkdir -p "$dist"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64}; do
  out=$work/${platform/\//_}
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
    go build -trimpath -tags nomsgpack -ldflags "-s -w -X main.version=$version" -o "$out/" ./cmd/rollout-guard
  cp LICENSE README.md "$out"
  tar -czf "$dist/rollout-guard_${version#v}_${out##*/}.tar.gz" -C "$out" .
done
.github/krew.sh "$version" "$url" "$dist" >"$dist/rollout-guard.krew.yaml"

cp -r manifests "$work"
sed -i "s|^  repository: .*|  repository: $image|" "$work/manifests/chart/values.yaml"
helm package "$work/manifests/chart" --destination "$dist"
echo "images: [{name: rollout-guard, newName: '$image'}]" >>"$work/manifests/base/kustomization.yaml"
kubectl kustomize "$work/manifests/base" >"$dist/install.yaml"

cd "$dist"
sha256sum rollout-guard* install.yaml >checksums.txt
