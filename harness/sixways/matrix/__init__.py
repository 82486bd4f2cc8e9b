"""Plan the cells of a run, run them and judge them."""
