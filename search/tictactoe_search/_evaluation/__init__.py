"""What a quiet position is worth, and which moves look best. A search sees only `evaluator`."""
