title: Empirical and population risk
prompt: |
  A loss scores one prediction, and a **risk** is an average loss. The **empirical risk** averages
  over the sample that you have. The **population risk** is the expected loss on a new case, drawn
  from all the households that the model will ever meet.
parts:
  - name: empirical_risk
    kind: function
    points: 2
    prompt: |
      Write the empirical risk for any model and any loss. Both are functions that work on arrays:
      `model` takes inputs and returns predictions, and `loss` takes targets and predictions, in that
      order, and returns the loss of each case.
    solution: risks.empirical_risk
    tests:
      - args: "lambda x: 2 * x, lambda y, y_hat: (y - y_hat) ** 2, np.array([1, 2, 3]), np.array([2, 5, 3])"
      - args: "lambda x: 3 * x - 1, lambda y, y_hat: (y - y_hat) ** 2, rng.normal(size=12), rng.normal(size=12)"
        repeat: 2
        hidden: true
      - args: "lambda x: x**2, lambda y, y_hat: abs(y - y_hat), rng.normal(size=9), rng.normal(size=9)"
        repeat: 2
        hidden: true
      # Predicting too little costs three times as much, so the order of the arguments matters.
      - args: >-
          lambda x: x + 1, lambda y, y_hat: 2 * abs(y - y_hat) + (y - y_hat),
          rng.uniform(0, 3, size=7), rng.uniform(3, 9, size=7)
        repeat: 2
        hidden: true
      - args: "lambda x: -x, lambda y, y_hat: abs(y - y_hat) / y, np.array([1.5]), np.array([4.0])"
        hidden: true
    mistakes:
      - answer: |
          def empirical_risk(model, loss, x, y):
              return np.sum(loss(y, model(x)))
        feedback: A total grows with the sample, so it cannot estimate the loss on one new case.
      - answer: |
          def empirical_risk(model, loss, x, y):
              return np.mean((y - model(x)) ** 2)
        feedback: Your function always uses squared loss, whatever loss it is given.
      - answer: |
          def empirical_risk(model, loss, x, y):
              return np.mean(loss(model(x), y))
        feedback: >-
          Check the order of the arguments to `loss`. Some losses charge more for predicting too
          little than for predicting too much.

  - name: population_risk
    kind: symbolic
    points: 2
    prompt: |
      Across the population, the length $Y$ of a visit has mean $\mu$ and standard deviation
      $\sigma$. You always predict $h$. What is the population risk $E[(Y - h)^2]$, in terms of $h$,
      $\mu$ and $\sigma$?

      *Hint:* write $Y - h$ as $(Y - \mu) + (\mu - h)$, and expand the square.
    symbols: {h: real, mu: real, sigma: positive}
    solution: sigma^2 + (h - mu)^2
    mistakes:
      - answer: (h - mu)^2
        feedback: This says that predicting $\mu$ is never wrong. But visits vary around their mean.
      - answer: sigma^2
        feedback: That is the risk of the best constant. A badly chosen $h$ must do worse.
      - answer: sigma + (h - mu)^2
        feedback: Check the units. $\sigma$ is in minutes, and a squared loss is in minutes squared.

  - name: why_risks_differ
    kind: written
    prompt: |
      Which of the two risks can you compute, and which do you care about? Why can a model with a
      tiny empirical risk on its training set have a large population risk?
    solution: >-
      We can compute only the empirical risk, on our sample, but we care about the population risk,
      on households that we have not seen. Training picks the model that suits this particular
      sample, noise included, so its training risk is too optimistic about new cases.
    rubric:
      - point: Says that we compute empirical risk on a sample but care about population risk on new cases
        points: 0.5
      - point: Explains the gap, by overfitting or by a sample that does not represent the population
        points: 0.5
