title: Change the loss, change the answer
prompt: |
  Keep the constant model, but follow the recipe with absolute loss. When you raise $h$ a little, it
  moves away from each visit below it and towards each visit above it, all by the same amount.
draw: |
  thursday_minutes = np.append(rng.uniform(15, 30, size=4), rng.uniform(90, 120)).round(1)
  print("thursday_minutes:", thursday_minutes)
parts:
  - name: absolute_risk_slope
    kind: number
    points: 1
    prompt: Of five visits, one is below $h$ and four are above. What is the slope of the risk at $h$?
    solution: (1 - 4) / 5
    mistakes:
      - answer: (4 - 1) / 5
        feedback: Raising $h$ brings it closer to most of the visits. Does the risk rise or fall?
      - answer: 1 - 4
        feedback: That is the slope of the total loss, rather than of the average.

  - name: absolute_minimiser
    kind: symbolic
    points: 1
    prompt: |
      Which $h$ minimises the absolute risk on $y_1, \dots, y_n$? Think where the slope changes sign,
      and name a statistic that works for every $n$.
    symbols: {y: vector}
    solution: median(y)
    minimises: {risk: "mean(abs(y - h))", over: h}
    mistakes:
      - answer: mean(y)
        feedback: >-
          That was the answer for squared loss. This slope depends on how many visits lie on each
          side, and not on how far away they are.

  - name: thursday_best
    kind: number
    points: 1
    prompt: For `thursday_minutes` under absolute loss, give `[minimiser, minimum]`.
    solution: "[np.median(thursday_minutes), losses.mae(thursday_minutes, np.median(thursday_minutes))]"
    mistakes:
      - answer: "[thursday_minutes.mean(), losses.mae(thursday_minutes, thursday_minutes.mean())]"
        feedback: Count the visits on each side of your prediction. Would moving it lower the risk?
      - answer: "[np.median(thursday_minutes), 5 * losses.mae(thursday_minutes, np.median(thursday_minutes))]"
        feedback: Your minimiser is right, but your minimum is the total loss rather than the average.

  - name: which_loss
    kind: written
    prompt: |
      One visit on Thursday was very long. How does it affect the best constant under each loss?
      Name a purpose for which you would prefer one of the two.
    solution: >-
      The long visit pulls the mean, the best constant under squared loss, well above the other
      visits, but making it longer still would not move the median at all. To tell a household how
      long a typical visit takes I would use absolute loss, and to budget total staff time I would
      use squared loss.
    rubric:
      - point: Says that the long visit pulls up the squared-loss constant much more than the other
        points: 0.5
      - point: Matches a loss to a purpose, such as absolute for a typical visit or squared for totals
        points: 0.5
