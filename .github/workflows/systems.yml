# Builds and tests Assay itself on each system that it supports.
name: Systems

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  bare-debian:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        release: [bookworm, trixie]
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y debootstrap debian-archive-keyring
      - run: sudo ci/bare_debian ${{ matrix.release }}

  clang:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: ci/test
        env:
          CC: clang
          CXX: clang++

  aarch64:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: ci/quickstart && ci/test

  aarch64-emulated:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    container:
      image: debian:12
      options: --privileged # ci/cross mounts binfmt_misc in a namespace.
    steps:
      - uses: actions/checkout@v4
      - run: ci/cross aarch64
