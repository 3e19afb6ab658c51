title: Motion
intro: A small assignment with every kind of part, for Fairmark's own tests.
reference: reference
setup: import numpy as np
limits:
  cell_seconds: 1
  submission_seconds: 30
  memory_mb: 512
