"""`--capture`: a sample of the positions that callers send, kept in a folder."""
