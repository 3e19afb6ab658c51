title: Why large residuals dominate squared error
prompt: |
  For a residual $r = y - \hat y$, the **squared loss** is $r^2$ and the **absolute loss** is $|r|$.
  Training follows slopes: the steeper the loss at a residual, the harder that case pulls on the
  model.
figure:
  alt: >-
    Squared and absolute loss against the residual. The V of absolute loss and the bowl of squared
    loss cross at residuals of 1 and -1, and beyond them the bowl rises much faster.
  code: |
    residuals = np.linspace(-3, 3, 301)
    plt.figure(figsize=(5.5, 3))
    plt.plot(residuals, losses.squared_loss(residuals, 0), label="squared")
    plt.plot(residuals, losses.absolute_loss(residuals, 0), "--", label="absolute")
    plt.xlabel("residual $r$")
    plt.ylabel("loss")
    plt.legend()
given: |
  usual_minutes = np.array([10, 12, 13, 15, 20])
  mistyped_minutes = np.array([10, 12, 13, 15, 120])
parts:
  - name: squared_slope
    kind: symbolic
    points: 1
    prompt: What is the slope of the squared loss, its derivative with respect to $r$?
    symbols: {r: real}
    solution: 2*r
    mistakes:
      - answer: -2*r
        feedback: That is the slope with respect to $\hat y$. Here the variable is $r$ itself.
      - answer: r
        feedback: That is the slope of $r^2 / 2$. This loss has no factor of one half.

  - name: absolute_slope
    kind: symbolic
    points: 1
    prompt: What is the slope of the absolute loss? Give one formula for every $r \ne 0$.
    symbols: {r: real}
    solution: r / abs(r)
    mistakes:
      - answer: "1"
        feedback: That fits the right half of the plot. Which way does the left half slope?

  - name: best_under_squared
    kind: symbolic
    points: 1
    prompt: |
      Suppose that you predict the same number $h$ for all the targets $y_1, \dots, y_n$. Which $h$
      gives the least average **squared** loss? At the best $h$, the pulls of the cases cancel.
    symbols: {y: vector}
    solution: mean(y)
    minimises: {risk: "mean((y - h)^2)", over: h}
    mistakes:
      - answer: median(y)
        feedback: >-
          That balances the number of cases on each side. Under squared loss, does a distant case
          pull just as hard as a near one?
      - answer: sum(y)
        feedback: If every target were 10, would you predict that? Each of the $n$ residuals has an $h$.

  - name: best_under_absolute
    kind: symbolic
    points: 1
    prompt: Which $h$ gives the least average **absolute** loss? Name a statistic that works for every $n$.
    symbols: {y: vector}
    solution: median(y)
    minimises: {risk: "mean(abs(y - h))", over: h}
    mistakes:
      - answer: mean(y)
        feedback: >-
          That balances the sizes of the residuals. Look at your slope for absolute loss: does the
          size of a residual affect its pull?

  - name: outlier_shifts
    kind: number
    points: 2
    prompt: |
      Five visits took `usual_minutes`, but the last was typed in as 120. By how much does the typo
      raise each best constant? Give `[under squared loss, under absolute loss]`.
    solution: >-
      [np.mean(mistyped_minutes) - np.mean(usual_minutes),
       np.median(mistyped_minutes) - np.median(usual_minutes)]
    mistakes:
      - answer: "[np.mean(mistyped_minutes), np.median(mistyped_minutes)]"
        feedback: Those are the new best constants. How far is each from where it was?
      - answer: "[0, 20]"
        feedback: Check the order. Under which loss does a case pull harder as it moves away?
      - answer: "[100, 0]"
        feedback: The one value rose by 100, but it is only one of five that set the constant.

  - name: why_outliers_dominate
    kind: written
    prompt: Why do large residuals weigh more under squared error, and what does that do to a fit?
    solution: >-
      The slope of squared loss grows in proportion to the residual, so a case that is ten times as
      far off pulls ten times as hard. The slope of absolute loss has the same size for every
      residual. One outlier can therefore drag a squared-error fit towards itself, while an
      absolute-error fit hardly moves.
    rubric:
      - point: Says that squared loss gets steeper as the residual grows, but absolute loss does not
        points: 0.5
      - point: Concludes that an outlier moves a squared-error fit more than an absolute-error fit
        points: 0.5
