version: "2"
run:
  timeout: 15m
  build-tags: [slurm]
  allow-parallel-runners: true
linters:
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # A failed close of what was only read, or a failed write to a terminal, leaves nothing to do.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (io.ReadCloser).Close]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Every question has these, and package question says what they do.
      - linters: [revive]
        text: 'exported method \w+\.(Kind|Needs|Answer|Do|Within) should have comment'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [slurmbot]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
