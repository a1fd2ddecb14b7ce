"""The service contract and its generated stubs."""
