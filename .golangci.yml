version: "2"
run:
  build-tags: [invariants]
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
