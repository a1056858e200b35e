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
      - uses: actions/checkout@v4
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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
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
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: trimtab-${{ matrix.target }}.tar.gz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: release
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          path: target/platforms
      - name: Pack the binaries of the archives
        run: |
          mkdir target/archives
          binaries=()
          for folder in target/platforms/*; do
            tar -xzf "$folder"/*.tar.gz -C "$folder" --strip-components 1
            mv "$folder"/*.tar.gz target/archives
            binaries+=("${folder##*/}=$(echo "$folder"/trimtab*)")
          done
          npm/pack "${binaries[@]}"
          cd target/archives
          sha256sum -- *.tar.gz >SHA256SUMS
      - name: Publish to npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          # npm expands the variable when it reads the file, so the token is never written down.
          echo "${registry#https:}:_authToken=\${NPM_TOKEN}" >~/.npmrc
          version=${GITHUB_REF_NAME#v}
          # The launcher goes last, so that nobody gets it without a binary.
          for tarball in ./target/npm/trimtab-*-*-"$version".tgz "./target/npm/trimtab-$version.tgz"; do
            name=$(tar -xzOf "$tarball" package/package.json | jq -r .name)
            # A run that failed halfway can be started again.
            if [ "$(npm view "$name@$version" version 2>/dev/null)" != "$version" ]; then
              npm publish --access public "$tarball"
            fi
          done
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/archives/*
