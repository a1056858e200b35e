# Builds, tests and publishes a release from a tag such as v0.3.0. Started by hand, it does all but publish.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag and Cargo.toml describe this release
        if: github.event_name == 'push'
        run: |
          for line in "version = \"${GITHUB_REF_NAME#v}\"" "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\""; do
            grep -qxF "$line" Cargo.toml || { echo "::error file=Cargo.toml::This line is missing: $line"; exit 1; }
          done
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - name: Allow the namespaces that the guard and sandbox tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          TRIMTAB_ALL_HOSTS: "1"

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Static, so that one binary serves every distribution.
          - { platform: linux-x64, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15-intel }
          - { platform: win32-x64, target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/trimtab${{ matrix.suffix }}
      # Without this the binary needs the Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      CC_aarch64_unknown_linux_musl: musl-gcc
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -qq musl-tools
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo test --locked --target "$TARGET" --lib
      - run: cargo build --locked --target "$TARGET" --release
      - name: Install from the npm tarballs, and trim a real request
        env:
          CLAUDE_CONFIG_DIR: ${{ runner.temp }}/config
        run: |
          host=$(sed -n 's/^pub const NEWEST: &str = "\(.*\)";$/\1/p' src/host/versions.rs)
          npm/pack "$BINARY"
          npm install --global --offline ./target/npm/*.tgz
          cd "$RUNNER_TEMP"
          trimtab setup --yes --host "$host"
          trimtab doctor --host "$host"
          trimtab uninstall --yes
      - name: Make the archive
        run: |
          mkdir "trimtab-$TARGET"
          cp "$BINARY" LICENSE README.md "trimtab-$TARGET"
          tar -czf "trimtab-$TARGET.tar.gz" "trimtab-$TARGET"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: trimtab-${{ matrix.target }}.tar.gz
          if-no-files-found: error

  archives:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz >SHA256SUMS
      - if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *.tar.gz SHA256SUMS

  # It has no token: npm trusts this workflow in this environment. CONTRIBUTING.md says how to set that up.
  npm:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # Trusted publishing needs npm 11.5.1, and Node.js 24 comes with a later one.
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          check-latest: true
          package-manager-cache: false
      - uses: actions/download-artifact@v8
        with:
          path: target/platforms
      - name: Pack the binaries of the archives
        run: |
          binaries=()
          for folder in target/platforms/*; do
            tar -xzf "$folder"/*.tar.gz -C "$folder" --strip-components 1
            rm "$folder"/*.tar.gz
            binaries+=("${folder##*/}=$(echo "$folder"/trimtab*)")
          done
          npm/pack "${binaries[@]}"
      - if: github.event_name == 'push'
        run: npm/publish
      - if: github.event_name != 'push'
        run: npm/publish --dry-run
