"""What serves the calls: one worker in this process, or several under a supervisor."""
