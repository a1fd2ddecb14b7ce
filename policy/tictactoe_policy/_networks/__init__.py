"""The architectures, the policy that wraps one, and its checkpoint."""
