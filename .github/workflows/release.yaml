# A tag such as v0.1.0 publishes the image, the chart and the binaries. It needs the repository
# variables REGISTRY (a host) and REGISTRY_NAMESPACE (a path on it). The secrets REGISTRY_USERNAME
# and REGISTRY_PASSWORD default to the workflow's own token.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
      - name: Check that the manifests name this version
        run: |
          grep -Fx "appVersion: ${GITHUB_REF_NAME#v}" manifests/chart/Chart.yaml
          grep -Fx "version: ${GITHUB_REF_NAME#v}" manifests/chart/Chart.yaml
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends prometheus
      - run: make test

  publish:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    env:
      REPOSITORY: ${{ vars.REGISTRY }}/${{ vars.REGISTRY_NAMESPACE }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version: "1.27"
      - uses: azure/setup-helm@v4
      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          password: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - name: Build the binaries, the chart and the manifests
        run: >-
          .github/package.sh "$GITHUB_REF_NAME" "$REPOSITORY/rollout-guard" "$RUNNER_TEMP/dist"
          "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Push the image
        run: >-
          docker buildx build --push --platform linux/amd64,linux/arm64 --sbom=true --provenance=true
          --build-arg "VERSION=$GITHUB_REF_NAME" --tag "$REPOSITORY/rollout-guard:${GITHUB_REF_NAME#v}" .
      - name: Push the chart
        run: helm push "$RUNNER_TEMP"/dist/rollout-guard-*.tgz "oci://$REPOSITORY/charts"
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "$RUNNER_TEMP"/dist/*
