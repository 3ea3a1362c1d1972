version: "2"

run:
  build-tags: [kubelet, packaging]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Tests and the harness choose their own programs, paths, URLs and random
      # seeds, so they have no untrusted input.
      - path: (_test\.go$|(^|/)e2e/)
        linters: [gosec]
        text: "^G(107|115|204|304|404|70[0-9])"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/rollout-guard/rollout-guard

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
