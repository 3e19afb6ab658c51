title: Mean squared error
prompt: |
  A **residual** is a target minus its prediction, $y - \hat y$. The **mean squared error** (MSE)
  is the average of the squared residuals. Here are the sign-ups on three streets.

  | | Street 1 | Street 2 | Street 3 |
  |---|---|---|---|
  | Prediction | 2 | 4 | 5 |
  | Target | 3 | 3 | 6 |
parts:
  - name: street_mse
    kind: number
    points: 1
    prompt: What is the MSE of these predictions?
    solution: losses.mse([3, 3, 6], [2, 4, 5])
    mistakes:
      - answer: losses.squared_loss([3, 3, 6], [2, 4, 5]).sum()
        feedback: That is the total squared error, which grows with the number of streets.
      - answer: np.mean([1, -1, 1])
        feedback: That is the mean residual, in which misses in opposite directions cancel.
      - answer: np.mean([1, -1, 1]) ** 2
        feedback: You averaged and then squared, so the misses cancelled first. The order matters.

  - name: mse
    kind: function
    points: 2
    prompt: |
      Write it for two arrays of the same length. Try it on numbers of your own as well: every
      residual in the table is $\pm 1$, so several wrong formulas get that case right.
    solution: losses.mse
    tests:
      - args: np.array([1, 3, 2, 5]), np.array([0.5, 3.5, 1, 4])
      - args: rng.normal(size=20), rng.normal(size=20)
        repeat: 3
        hidden: true
      - args: rng.integers(0, 50, size=7), rng.integers(0, 50, size=7)
        repeat: 2
        hidden: true
      # The residuals cancel, and one prediction is perfect.
      - args: np.array([4.0, -4.0, 1.5]), np.array([1.0, -1.0, 1.5])
        hidden: true
      - args: np.array([2.0]), np.array([-0.5])
        hidden: true
    mistakes:
      - answer: |
          def mse(y, y_hat):
              return np.mean(np.abs(y - y_hat))
        feedback: >-
          That is the mean *absolute* error. It agrees with the MSE on the table, but try a
          residual of 3.
      - answer: |
          def mse(y, y_hat):
              return np.sqrt(np.mean((y - y_hat) ** 2))
        feedback: >-
          That is the *root* mean squared error, which has the target's units. The MSE has those
          units squared.
      - answer: |
          def mse(y, y_hat):
              return np.sum((y - y_hat) ** 2)
        feedback: Listing every street twice would double your result. It should stay the same.
      - answer: |
          def mse(y, y_hat):
              return np.mean(y - y_hat) ** 2
        feedback: Check your brackets. Misses in opposite directions cancel before you square them.
