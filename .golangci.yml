version: "2"
run:
  build-tags: [invariants]
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [ect] # one of Java's short zone names
    staticcheck:
      checks: [all, -ST1000, -ST1003, -ST1020, -ST1021, -ST1022, -QF1001] # the defaults, less De Morgan's law
  exclusions:
    presets: [std-error-handling]
    rules:
      - text: "SA1019: .*format.PlainDictionary" # old files have this encoding
        linters: [staticcheck]
      - text: "SA1019: .*parquet-go.Writer" # the only writer that takes a schema made at run time
        path: parquettest/
        linters: [staticcheck]
      - text: "SA1019: .*s2.Encode" # its successor comes only as the early version that Pebble pins
        linters: [staticcheck]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
