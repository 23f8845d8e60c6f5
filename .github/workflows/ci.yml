name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian has libclc and ocloc, so no test is left out.
    container:
      image: rust:1.95-bookworm
      # The tests run gdb.
      options: --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update -qq && apt-get install -y -qq python3-venv
      - run: .ci/run
