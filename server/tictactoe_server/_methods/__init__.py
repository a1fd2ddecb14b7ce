"""A handler for each method. It checks the request, and yields the job that it needs done."""
