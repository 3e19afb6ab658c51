title: The best line
prompt: |
  Larger homes take longer, so change the model. For a home with $x$ rooms, predict $w_0 + w_1 x$.
  Under squared loss, the risk now depends on two parameters:

  $$R(w_0, w_1) = \frac{1}{n} \sum_{i=1}^n (y_i - w_0 - w_1 x_i)^2$$

  Write $\bar x$ and $\bar y$ for the means, $\sigma_x$ and $\sigma_y$ for the standard deviations,
  and $r$ for the correlation: the covariance of $x$ and $y$, divided by both standard deviations.
  All of these divide by $n$.
figure:
  alt: >-
    Visit time against rooms for eight homes, with a rising line. A vertical segment joins each point
    to the line.
  code: |
    rooms = np.array([1, 2, 3, 4, 5, 6, 7, 8])
    minutes = np.array([22, 17, 31, 25, 40, 33, 50, 44])
    fitted = linear_models.fit_and_predict(rooms, minutes, rooms)
    plt.figure(figsize=(5.5, 3))
    plt.scatter(rooms, minutes, zorder=3, label="visit")
    plt.plot(rooms, fitted, color="C1", label="prediction")
    plt.vlines(rooms, fitted, minutes, color="grey", linestyle=":", label="residual")
    plt.xlabel("rooms $x$")
    plt.ylabel("minutes $y$")
    plt.legend()
draw: |
  rooms_mean, rooms_sd = rng.uniform([3, 1.5], [5, 2.5]).round(1)
  minutes_mean, minutes_sd = rng.uniform([45, 8], [60, 12]).round(1)
  correlation = round(rng.uniform(0.5, 0.9), 2)
  print(f"rooms: mean {rooms_mean}, standard deviation {rooms_sd}")
  print(f"minutes: mean {minutes_mean}, standard deviation {minutes_sd}")
  print(f"correlation: {correlation}")
parts:
  - name: best_intercept
    kind: symbolic
    points: 1
    prompt: |
      Hold the slope fixed at any value $w_1$. Which $w_0$ minimises the risk? Leave $w_1$ in your
      answer. *Hint:* you are choosing the best constant for the values $y_i - w_1 x_i$.
    symbols: {x: vector, y: vector, w1: real}
    solution: mean(y) - w1 * mean(x)
    minimises: {risk: "mean((y - w0 - w1*x)^2)", over: w0}
    mistakes:
      - answer: mean(y) + w1 * mean(x)
        feedback: Check the sign. If $x$ is positive, a steeper line has to start lower.
      - answer: mean(y)
        feedback: That is best only for a flat line. The slope already supplies part of each prediction.
      - answer: mean(y) - cov(x, y) / var(x) * mean(x)
        feedback: That is the intercept for the best slope. Give it for any slope, in terms of $w_1$.

  - name: best_slope
    kind: symbolic
    points: 2
    prompt: |
      Put that intercept into the risk, and set the derivative with respect to $w_1$ to zero. What is
      the best slope? Any equivalent form will do, with sums or with the statistics above.
    symbols: {x: vector, y: vector}
    solution: r * sigma_y / sigma_x
    minimises: {risk: "mean((y - mean(y) - w1*(x - mean(x)))^2)", over: w1}
    mistakes:
      - answer: r * sigma_x / sigma_y
        feedback: Check the units. A slope is in minutes per room.
      - answer: r
        feedback: A correlation has no units, but the slope must change if you measure $y$ in hours.
      - answer: sum(x*y) / sum(x^2)
        feedback: That is the best slope for a line through the origin. This line has an intercept.

  - name: line_from_summary
    kind: number
    points: 1
    prompt: |
      The numbers printed at the top of this exercise summarise a month of visits.
      Give the best line as `[w0, w1]`.
    solution: >-
      [minutes_mean - correlation * minutes_sd / rooms_sd * rooms_mean,
       correlation * minutes_sd / rooms_sd]
    mistakes:
      - answer: >-
          [minutes_mean - correlation * rooms_sd / minutes_sd * rooms_mean,
           correlation * rooms_sd / minutes_sd]
        feedback: Your slope is in rooms per minute. It has to turn rooms into minutes.
      - answer: "[minutes_mean, correlation * minutes_sd / rooms_sd]"
        feedback: Your slope is right. The intercept is the prediction at $x = 0$, not for an average home.
      - answer: >-
          [correlation * minutes_sd / rooms_sd,
           minutes_mean - correlation * minutes_sd / rooms_sd * rooms_mean]
        feedback: Check the order. The intercept comes first.
