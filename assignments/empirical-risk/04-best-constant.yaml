title: The best constant under squared loss
prompt: |
  The squared risk is a bowl, so it is least where its derivative is zero. Keep two things apart: the
  **minimiser** $h^*$ is the best prediction, and the **minimum** $R(h^*)$ is the risk that remains.
draw: |
  wednesday_minutes = np.append(rng.uniform(15, 30, size=4), rng.uniform(90, 120)).round(1)
  print("wednesday_minutes:", wednesday_minutes)
parts:
  - name: squared_minimiser
    kind: symbolic
    points: 1
    prompt: Solve $R'(h) = 0$. What is $h^*$?
    symbols: {y: vector}
    solution: mean(y)
    minimises: {risk: "mean((y - h)^2)", over: h}
    mistakes:
      - answer: sum(y)
        feedback: When you add up $h$ once for each of the $n$ visits, what do you get?
      - answer: median(y)
        feedback: Try $y = (0, 0, 9)$. Is the derivative zero at your answer?

  - name: squared_minimum
    kind: symbolic
    points: 1
    prompt: Put $h^*$ back into $R$. What is the minimum? It is a statistic that you know.
    symbols: {y: vector}
    solution: var(y)
    mistakes:
      - answer: "0"
        feedback: The derivative is zero there, but the risk is not. One number cannot match every visit.
      - answer: std(y)
        feedback: Check the units. If $y$ is in minutes, a squared loss is in minutes squared.
      - answer: sum((y - mean(y))^2) / (n - 1)
        feedback: A risk is a plain average over all the visits, with no correction for sample size.

  - name: wednesday_best
    kind: number
    points: 1
    prompt: For `wednesday_minutes`, give `[minimiser, minimum]`.
    solution: "[wednesday_minutes.mean(), risks.squared_risk(wednesday_minutes.mean(), wednesday_minutes)]"
    mistakes:
      - answer: "[wednesday_minutes.mean(), wednesday_minutes.var(ddof=1)]"
        feedback: Your minimum divides by $n - 1$, as some libraries do. A risk is a plain average.
      - answer: "[wednesday_minutes.mean(), wednesday_minutes.std()]"
        feedback: Your minimum is in minutes, but a squared loss is in minutes squared.

  - name: what_the_minimum_means
    kind: written
    prompt: |
      On another day, the minimum is far larger. What does that say about the day's visits, and what
      would you have to change to predict them better?
    solution: >-
      The minimum is the variance, so that day's visit times were much more spread out. No other
      constant can do better. To lower the risk we need a different model, one that uses information
      about each household.
    rubric:
      - point: Says that the visit times are more spread out
        points: 0.5
      - point: Says that it takes a richer model or inputs, since no other constant does better
        points: 0.5
