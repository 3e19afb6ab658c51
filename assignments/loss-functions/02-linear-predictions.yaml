title: Making predictions
prompt: |
  From past campaigns, the programme predicts how many households on a street will sign up, given
  the $x$ hours that its staff spend there:

  $$\hat y = 2x - 1$$
parts:
  - name: predicted_signups
    kind: number
    points: 1
    prompt: What does the model predict at $x = 3$?
    solution: linear_models.predict([[3]], [2], -1)[0]
    mistakes:
      - answer: 2 * 3
        feedback: You have applied the weight, but not the intercept.
      - answer: 2 * 3 + 1
        feedback: Check the sign of the intercept.
      - answer: 2 * (3 - 1)
        feedback: The weight multiplies $x$ alone. The intercept comes in afterwards.

  - name: predict
    kind: function
    points: 2
    prompt: |
      With several inputs, each has a weight: $\hat y = w_1 x_1 + \dots + w_d x_d + b$. Predict for a
      whole batch at once, $\hat y = Xw + b$. The array `X` has shape `(n, d)`, with a row for each
      street, `w` has shape `(d,)`, and `b` is a number. Return an array of shape `(n,)`.
    solution: linear_models.predict
    tests:
      - args: np.array([[1.0, 2.0], [3.0, 0.0], [0.0, 4.0]]), np.array([2.0, 0.5]), 1.0
      - args: rng.normal(size=(8, 3)), rng.normal(size=3), rng.uniform(1, 5)
        repeat: 3
        hidden: true
      # A square X lets a transposed product run without an error.
      - args: rng.normal(size=(4, 4)), rng.normal(size=4), rng.uniform(-5, -1)
        repeat: 2
        hidden: true
      - args: np.array([[2.0, -1.0, 0.5]]), np.array([1.5, 4.0, -2.0]), 0.25
        hidden: true
      - args: np.array([[0], [4], [7]]), np.array([0.5]), -1.5
        hidden: true
    mistakes:
      - answer: |
          def predict(X, w, b):
              return X @ w
        feedback: A row of zeros should not always give a prediction of zero. Where is `b`?
      - answer: |
          def predict(X, w, b):
              return X * w + b
        feedback: >-
          `*` multiplies entry by entry, which leaves $d$ numbers in each row. They still have to
          be combined into one prediction.
      - answer: |
          def predict(X, w, b):
              return np.sum(X * w + b, axis=1)
        feedback: You add the intercept once for each input. It belongs in each prediction once.

  - name: line_claims
    kind: choice
    points: 1
    prompt: Which statements follow from the fitted line $\hat y = 2x - 1$?
    options:
      a: Streets that differ by one hour get predictions that differ by 2.
      b: Spending one more hour on a street will cause 2 more sign-ups there.
      c: The predictions at $x = 3$ and $x = 4$ come from the same parameters.
      d: The predictions at $x = 3$ and $x = 4$ differ, so they are two different models.
    solution: [a, c]
    mistakes:
      - answer: b
        feedback: >-
          A coefficient is not a causal effect. If staff stayed longer on streets that were already
          keen, you could get the same line even if the extra hours achieved nothing.
      - answer: d
        feedback: >-
          A model is not its prediction. It is the rule that turns any input into a prediction.
