title: Empirical risk
intro: |
  Much of machine learning follows one recipe:

  1. **Choose a model**, a rule for making predictions that has some parameters left open.
  2. **Choose a loss**, which says how bad one prediction is.
  3. **Minimise the average loss** on your data, to settle the parameters.

  You will follow it three times, to help an outreach programme predict how many minutes a visit to
  a household will take: a constant under squared loss, a constant under absolute loss, and a
  straight line.

  **Your numbers are your own.** Type your student id in the `student_id` cell below before you
  start. If you change it, run the whole notebook again.

  Type a formula in quotes, such as `"sum(t^3) / sqrt(n)"` for $\frac{1}{\sqrt n} \sum_i t_i^3$.
  Formulas can also use `abs`, `mean`, `median`, `var`, `std`, `cov` and `corr`.
reference: ../../reference
setup: |
  import numpy as np
limits:
  cell_seconds: 10
  submission_seconds: 120
  memory_mb: 2048
