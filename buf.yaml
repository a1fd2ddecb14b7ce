version: v2
modules:
  - path: proto
    excludes: [proto/inference] # named by its specification, not by our rules
lint:
  use: [STANDARD, COMMENTS]
breaking:
  use: [FILE]
