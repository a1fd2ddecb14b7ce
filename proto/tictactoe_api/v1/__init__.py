"""Version 1 of the contract: see `move_service.proto`."""
