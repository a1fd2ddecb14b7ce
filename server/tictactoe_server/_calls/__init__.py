"""The one path that every call takes, whichever port it came by."""
