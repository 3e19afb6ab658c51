title: One loss, many losses
prompt: |
  The simplest model predicts the same number $h$ for every visit. A **loss** scores it against one
  true value $y$: the squared loss is $(y - h)^2$, and the absolute loss is $|y - h|$. The
  **empirical risk** is the average loss over all the data.
draw: |
  monday_minutes = rng.choice(np.arange(12, 36), size=5, replace=False)
  print("monday_minutes:", monday_minutes)
parts:
  - name: one_visit_losses
    kind: number
    points: 1
    prompt: You predict 10 minutes, and a visit takes 15. Give `[squared loss, absolute loss]`.
    solution: "[losses.squared_loss(15, 10), losses.absolute_loss(15, 10)]"
    mistakes:
      - answer: "[25, -5]"
        feedback: An absolute loss is a distance, so it is never negative.
      - answer: "[15**2 - 10**2, 5]"
        feedback: You squared the two numbers and then subtracted. Square the difference.

  - name: monday_risk
    kind: number
    points: 2
    prompt: You predict 10 for every visit in `monday_minutes`. What is the risk under squared loss?
    solution: risks.squared_risk(10, monday_minutes)
    mistakes:
      - answer: losses.squared_loss(monday_minutes, 10).sum()
        feedback: That is the total loss. A risk does not grow just because there are more visits.
      - answer: losses.squared_loss(monday_minutes.mean(), 10)
        feedback: That is the loss on the average visit. Find each visit's loss first, and then average.
      - answer: losses.mae(monday_minutes, 10)
        feedback: That is the risk under absolute loss.
