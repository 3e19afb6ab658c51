title: Risk as a function of the prediction
prompt: |
  Once the visit times $y_1, \dots, y_n$ are recorded, the only thing left to vary is the prediction
  $h$. So the empirical risk under squared loss is a function $R(h)$ of a single number.
figure:
  alt: >-
    Five faint parabolas, each touching zero at one visit time. Their average, the risk, is a bold
    parabola whose lowest point is above zero.
  code: |
    visits = [12, 15, 19, 24, 35]
    grid = np.linspace(5, 40, 141)
    plt.figure(figsize=(5.5, 3.2))
    each = plt.plot(grid, losses.squared_loss(visits, grid[:, None]), color="silver", linewidth=1)
    average = plt.plot(grid, [risks.squared_risk(h, visits) for h in grid], linewidth=2.5)
    plt.axis([5, 40, 0, 400])
    plt.xlabel("prediction $h$ (minutes)")
    plt.ylabel("squared loss")
    plt.legend([each[0], average[0]], ["loss on one visit", "risk $R(h)$"], loc="upper center")
parts:
  - name: risk_formula
    kind: symbolic
    points: 1
    prompt: Write $R(h)$ as a formula.
    symbols: {y: vector, h: real}
    solution: sum((y - h)^2) / n
    mistakes:
      - answer: sum((y - h)^2)
        feedback: That is the total loss, which would double if you listed every visit twice.
      - answer: (mean(y) - h)^2
        feedback: That can reach zero, but the risk in the plot cannot. Square before you average.
      - answer: mean(abs(y - h))
        feedback: That is the risk under absolute loss, which comes later.

  - name: squared_risk
    kind: function
    points: 2
    prompt: Write it in code, for a number `h` and an array `y`.
    solution: risks.squared_risk
    tests:
      - args: 4.0, np.array([1, 3, 8])
      - args: rng.uniform(10, 40), rng.uniform(10, 40, size=12)
        repeat: 3
        hidden: true
      - args: rng.uniform(-9, -1), rng.integers(-5, 20, size=7)
        repeat: 2
        hidden: true
      # The residuals cancel.
      - args: 5.0, np.array([2.0, 8.0, 5.0])
        hidden: true
      - args: 0.5, np.array([3.0])
        hidden: true
    mistakes:
      - answer: |
          def squared_risk(h, y):
              return np.sum((y - h) ** 2)
        feedback: That is the total loss. The risk is the loss on a typical visit.
      - answer: |
          def squared_risk(h, y):
              return np.mean(y - h) ** 2
        feedback: Check your brackets. Misses in opposite directions cancel before you square them.
