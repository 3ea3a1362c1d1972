#!/usr/bin/env bash
# Prints the krew manifest for the archives in DIR, with URL as the base of their download URLs.
set -euo pipefail

usage="usage: $0 VERSION URL DIR"
version=${1:?$usage} url=${2:?$usage} dist=${3:?$usage}

cat <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: rollout-guard
spec:
  version: $version
  homepage: ${url%/releases/*}
  shortDescription: Say why an update's new pods cannot start
  description: |
    Judges Rollouts, Deployments and other workloads whose pods are stuck, and names
    the cause, what the release changed and the fix. It changes nothing.
  platforms:
END
for archive in "$dist"/rollout-guard_*.tar.gz; do
  IFS=_ read -r _ _ os arch <<<"$(basename "$archive" .tar.gz)"
  cat <<END
    - selector:
        matchLabels: {os: $os, arch: $arch}
      uri: $url/$(basename "$archive")
      sha256: "$(sha256sum "$archive" | cut -d ' ' -f 1)"
      bin: rollout-guard$([[ $os != windows ]] || echo .exe)
END
done
