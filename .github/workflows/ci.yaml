name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.11", targets: lint test test-slow}
          - {python: "3.11", targets: test-lowest}
          # 3.x is the newest release.
          - {python: "3.x", targets: test-newest}
    env:
      # A missing server or browser fails its tests instead of skipping them.
      DRIFT_REPORTER_REQUIRE_TOOLS: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      # With it, make test installs the control plane, Helm and actionlint.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install Alertmanager
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends \
            prometheus prometheus-alertmanager prometheus-pushgateway
      - run: make ${{ matrix.targets }}

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          # The Lambda's runtime.
          python-version: "3.13"
      - run: sudo make image-test BASE_IMAGE=python:3.11-slim
      - run: deploy/lambda/build.sh

  publish:
    if: github.ref_type == 'tag'
    needs: [checks, packages]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag and the registry
        run: |
          version=$(sed -n 's/^appVersion: //p' deploy/chart/Chart.yaml)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but the code's version is $version."
            exit 1
          fi
          if [ -z "$REGISTRY" ]; then
            echo "::error::Set the repository variable REGISTRY to HOST/OWNER."
            exit 1
          fi
          {
            echo "VERSION=$version"
            echo "REGISTRY_HOST=${REGISTRY%%/*}"
            echo "IMAGE=${REGISTRY,,}/drift-reporter"
            echo "CHARTS=oci://${REGISTRY,,}/charts"
          } >> "$GITHUB_ENV"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
      - name: Log in
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          docker login "$REGISTRY_HOST" --username "$USERNAME" --password-stdin <<< "$PASSWORD"
          helm registry login "$REGISTRY_HOST" --username "$USERNAME" --password-stdin <<< "$PASSWORD"
      - name: Publish the image
        run: |
          docker buildx build --push --platform linux/amd64,linux/arm64 --tag "$IMAGE:$VERSION" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" .
      - name: Package the chart, with that image as its default
        run: |
          sed -i -e '/# No image is published/d' \
            -e "s|^  repository: .*|  repository: $IMAGE|" deploy/chart/values.yaml
          helm package deploy/chart --version "$VERSION"
      - name: Publish the chart
        run: helm push "drift-reporter-$VERSION.tgz" "$CHARTS"
