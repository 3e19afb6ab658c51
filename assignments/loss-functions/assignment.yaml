title: Loss functions
intro: |
  An outreach programme offers households free home insulation. It cannot visit everyone, so it
  uses models: to estimate each household's chance of taking up the offer, and to plan how long
  visits will take. A **loss function** puts a number on how bad a prediction was, and training
  makes that number small. These sixteen exercises are about what the number tells you, and what
  it leaves out.

  Most exercises ask you to **show** an idea, by computing it or building an example, and then to
  **say** it in two or three sentences. Throughout, $y$ is what really happened, $\hat y$ is a
  predicted number, $p$ is a predicted probability that $y = 1$, and $\log$ is the natural
  logarithm.

  For a number, type either the calculation or its result to four significant figures. For a
  formula, type it in quotes, such as `"3*log(t) + t^2"`. Formulas can use `abs`, `exp`, `log` and
  `sqrt` and, on a list of values, `sum`, `mean`, `median`, `var` and `std`.
reference: ../../reference
setup: |
  import numpy as np
limits:
  cell_seconds: 10
  submission_seconds: 120
  memory_mb: 2048
