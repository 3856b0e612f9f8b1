# See docs/releasing.md.
version: 2
project_name: osr

before:
  hooks:
    - bash .ci/release-files

builds:
  - main: ./cmd/osr
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    # Go itself records the tag and the commit, which "osr version" prints.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "osr_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - LICENSE
      - NOTICE
      - Dockerfile
      - .dockerignore
      - compose.yaml
      - docs/*.md
      - docs/*.png
      - docs/*.svg
      - docs/*.yaml
      - configs/*.json
      - catalogue/models.json
      - internal/skill/osr-search/SKILL.md
      - {src: .release/THIRD_PARTY_LICENSES, dst: THIRD_PARTY_LICENSES}
      - {src: .release/completions/*, dst: completions}

checksum:
  name_template: checksums.txt

# The project has no public home to upload to yet.
release:
  disable: true
