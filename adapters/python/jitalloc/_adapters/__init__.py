"""One module for each runtime. Its `install` runs once that runtime has been imported."""
