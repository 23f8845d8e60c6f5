name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq python3-venv
      - run: scripts/package dist
      - name: Check that the tag names this version
        run: test -f "dist/gpugrind-${GITHUB_REF_NAME#v}-x86_64-linux.tar.gz"
      - run: cd dist && sha256sum gpugrind* >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  try-the-action:
    needs: publish
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          run: 'true'
