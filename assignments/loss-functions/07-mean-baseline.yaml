title: What a baseline tells you
prompt: |
  Is an MSE of 10 good? You cannot tell without something to compare it with. The simplest
  **baseline** ignores the inputs and always predicts the mean of the training targets.

  Staff fall behind as the day goes on. Below are 40 simulated visits: $x$ is the hours since the
  day began, and $y$ is the delay in minutes. Ten visits are **held out** as a test set, so they take
  no part in fitting.
figure:
  alt: >-
    Delay against hours worked for 30 training visits and 10 held-out visits. Both rise steadily,
    while the baseline is a flat line through the middle.
  code: |
    plt.figure(figsize=(5.5, 3.2))
    plt.scatter(train_hours, train_delays, s=18, label="training")
    plt.scatter(test_hours, test_delays, marker="x", label="held out")
    plt.axhline(train_delays.mean(), color="grey", linestyle="--", label="baseline")
    plt.xlabel("hours since the day began")
    plt.ylabel("delay (minutes)")
    plt.legend()
given: |
  all_hours = np.linspace(0, 10, 40)
  all_delays = 1.5 + 2.2 * all_hours + np.random.default_rng(21).normal(0, 2, size=40)

  held_out = np.isin(np.arange(40), [7, 11, 13, 14, 17, 19, 21, 26, 30, 37])
  train_hours, train_delays = all_hours[~held_out], all_delays[~held_out]
  test_hours, test_delays = all_hours[held_out], all_delays[held_out]
parts:
  - name: baseline_training_mse
    kind: symbolic
    points: 1
    prompt: |
      For any training targets $y_1, \dots, y_n$, what is the baseline's MSE on those same targets?
      Write out the formula, and you should recognise a familiar statistic.
    symbols: {y: vector}
    solution: var(y)
    mistakes:
      - answer: std(y)
        feedback: Check the units. If $y$ is in minutes, an MSE is in minutes squared.
      - answer: sum((y - mean(y))^2) / (n - 1)
        feedback: An MSE is a plain average over all the cases, with no correction for sample size.
      - answer: sum((y - mean(y))^2)
        feedback: That is the total squared error. The question asks for its mean.

  - name: baseline_test_mse
    kind: number
    points: 1
    prompt: What is the baseline's MSE on the held-out visits?
    tolerance: 0.0004  # the two leaky means below come within 0.2% and 0.1% of the solution
    solution: losses.mse(test_delays, train_delays.mean())
    mistakes:
      - answer: losses.mse(test_delays, test_delays.mean())
        feedback: >-
          You predicted the mean of the test targets, which lets the baseline see the answers. Even
          a baseline must be fitted on the training set alone.
      - answer: losses.mse(test_delays, all_delays.mean())
        feedback: The mean of all 40 visits includes the held-out ones, which must take no part in fitting.
      - answer: losses.mse(train_delays, train_delays.mean())
        feedback: That is its MSE on the training visits. Score it on the visits that it has not seen.

  - name: line_test_mse
    kind: number
    points: 1
    prompt: |
      Fit a least-squares line to the training visits. What is its MSE on the held-out visits?
      `np.polyfit(x, y, 1)` returns the slope and then the intercept.
    solution: losses.mse(test_delays, linear_models.fit_and_predict(train_hours, train_delays, test_hours))
    mistakes:
      - answer: losses.mse(test_delays, linear_models.fit_and_predict(all_hours, all_delays, test_hours))
        feedback: You fitted the line to all 40 visits, so it had already seen the test set.
      - answer: losses.mse(test_delays, linear_models.fit_and_predict(test_hours, test_delays, test_hours))
        feedback: You fitted the line to the very visits that you scored it on, which flatters it.
      - answer: losses.mse(train_delays, linear_models.fit_and_predict(train_hours, train_delays, train_hours))
        feedback: That is the line's training MSE. Keep the line, and score it on the held-out visits.

  - name: why_a_baseline
    kind: written
    prompt: What does the baseline's score tell you, and what do you conclude about the line?
    solution: >-
      The baseline shows how large the error is when the inputs are ignored, which gives a scale for
      judging any model. The line's held-out error is about a seventh of the baseline's, so the time
      of day really helps to predict the delay of new visits.
    rubric:
      - point: Says that the baseline gives the error without using inputs, which a model should beat
        points: 0.5
      - point: Concludes from the line's much lower held-out error that its input helps prediction
        points: 0.5
