version: "2"
run:
  build-tags: [e2e]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usestdlibvars, usetesting]
  settings:
    misspell:
      ignore-rules: [catalogue]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
