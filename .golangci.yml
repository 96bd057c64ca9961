version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - durationcheck
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
  settings:
    errcheck:
      exclude-functions: # these assert, and return the refusal that they found
        - (*github.com/gatehouse/gatehouse/internal/testkit/mcpclient.Reply).Fails
        - (*github.com/gatehouse/gatehouse/internal/testkit/mcpclient.Reply).Failure
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling] # unchecked Close, Flush, Remove and printing

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
