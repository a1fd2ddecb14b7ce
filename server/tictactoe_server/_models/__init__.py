"""The served models, kept in step with their files."""
