"""Proofs that need no evaluation: forced wins by threats, and draws by counting."""
