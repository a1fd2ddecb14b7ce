version: v2
modules:
  - path: proto
    excludes: [proto/inference] # named by its specification, not by our rules
lint:
  use: [STANDARD, COMMENTS]
  # A stream has the messages of its unary twin.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
