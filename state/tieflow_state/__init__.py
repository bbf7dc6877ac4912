"""What is kept and what is read from it: places, the doublet kernel, scores and stores."""
