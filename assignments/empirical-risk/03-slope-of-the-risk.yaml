title: Which way is downhill?
prompt: |
  The derivative $R'(h)$ of the squared risk says which way to move $h$. The derivative of an average
  is the average of the derivatives, so you can work on one visit's loss at a time.
draw: |
  tuesday_minutes = rng.integers(20, 60, size=6)
  first_guess = rng.integers(5, 16)
  print("tuesday_minutes:", tuesday_minutes, " first_guess:", first_guess)
parts:
  - name: risk_derivative
    kind: symbolic
    points: 2
    prompt: Work out $R'(h)$.
    symbols: {y: vector, h: real}
    solution: 2 * (h - mean(y))
    mistakes:
      - answer: 2 * (mean(y) - h)
        feedback: Remember the chain rule. What is the derivative of $y_i - h$ with respect to $h$?
      - answer: 2 * sum(h - y)
        feedback: That is the derivative of the total loss. A constant factor survives differentiation.
      - answer: h - mean(y)
        feedback: That is zero in the right place, but not steep enough. Differentiate the square again.

  - name: slope_at_first_guess
    kind: number
    points: 1
    prompt: For the visits in `tuesday_minutes`, what is $R'(h)$ when $h$ is `first_guess`?
    solution: 2 * (first_guess - tuesday_minutes.mean())
    mistakes:
      - answer: 2 * (tuesday_minutes.mean() - first_guess)
        feedback: Your guess is below every visit. As $h$ rises from there, does the risk rise or fall?
      - answer: 2 * np.sum(first_guess - tuesday_minutes)
        feedback: That is the slope of the total loss, rather than of the average.

  - name: downhill_step
    kind: choice
    points: 1
    prompt: At some $h$ you find that $R'(h)$ is positive. What does that tell you?
    options:
      a: A slightly smaller $h$ has a lower risk.
      b: A slightly larger $h$ has a lower risk.
      c: This $h$ is larger than every visit time.
    solution: a
    mistakes:
      - answer: b
        feedback: A positive slope means that the risk climbs as $h$ grows. We want to go down.
      - answer: c
        feedback: The slope is an average over the visits. It can be positive while some pull the other way.
