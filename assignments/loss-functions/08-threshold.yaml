title: The threshold is not a parameter
prompt: |
  A trained model has given eight households these chances of taking up the offer. The programme
  contacts each household whose chance is **at or above** a **threshold**.
figure:
  alt: Eight chances on a line from 0 to 1, with thresholds marked at 0.2 and 0.5.
  code: |
    plt.figure(figsize=(5.5, 1.5))
    plt.scatter(household_chances, np.zeros(8), s=60, zorder=2)
    for cut in (0.2, 0.5):
        plt.axvline(cut, color="grey", linestyle="--", zorder=1)
        plt.text(cut + 0.01, 0.6, f"threshold {cut}")
    plt.axis([0, 1, -0.7, 1])
    plt.yticks([])
    plt.xlabel("predicted chance of taking up the offer")
given: |
  household_chances = np.array([0.06, 0.18, 0.27, 0.41, 0.52, 0.66, 0.79, 0.93])
parts:
  - name: households_contacted
    kind: number
    points: 1
    prompt: How many households are contacted? Give `[at threshold 0.5, at threshold 0.2]`.
    solution: "[decisions.decide(household_chances, cut).sum() for cut in (0.5, 0.2)]"
    mistakes:
      - answer: "[4, 2]"
        feedback: You counted the households below each threshold. Those are the ones left out.
      - answer: "[6, 4]"
        feedback: Check the order. Does a lower threshold let in more households, or fewer?

  - name: confusion_counts
    kind: function
    points: 2
    prompt: |
      Once we know who would have taken up the offer, each household falls in one cell of the
      **confusion matrix**. Count all four, from an array of labels `y` and an array of chances `p`.

      | | Would take it up ($y = 1$) | Would not ($y = 0$) |
      |---|---|---|
      | Contacted | true positive, `"tp"` | false positive, `"fp"` |
      | Not contacted | false negative, `"fn"` | true negative, `"tn"` |
    solution: decisions.confusion_counts
    tests:
      - args: np.array([1, 0, 0, 1, 0, 1]), np.array([0.9, 0.7, 0.6, 0.8, 0.1, 0.3]), 0.5
      - args: rng.integers(0, 2, size=40), rng.uniform(size=40), rng.uniform(0.1, 0.9)
        repeat: 3
        hidden: true
      # Chances that fall exactly on the threshold.
      - args: np.array([1, 0, 0, 1, 0]), np.array([0.25, 0.25, 0.25, 0.2, 0.4]), 0.25
        hidden: true
      # Nobody is contacted, then everybody: the empty cells must still be there.
      - args: np.array([1, 0, 1]), np.array([0.7, 0.6, 0.1]), 0.95
        hidden: true
      - args: np.array([0, 0, 1]), np.array([0.1, 0.6, 0.3]), 0.0
        hidden: true
    mistakes:
      - answer: |
          def confusion_counts(y, p, threshold):
              tn, fp, fn, tp = np.bincount(2 * y + (p > threshold), minlength=4)
              return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        feedback: What should happen to a household whose chance is exactly the threshold?
      - answer: |
          def confusion_counts(y, p, threshold):
              tn, fn, fp, tp = np.bincount(2 * y + (p >= threshold), minlength=4)
              return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        feedback: >-
          You have swapped the two kinds of error. "Positive" and "negative" name the decision, and
          "false" says that it was wrong.
      - answer: |
          def confusion_counts(y, p, threshold):
              tn, fp, fn, tp = np.bincount(2 * y + (p >= 0.5), minlength=4)
              return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        feedback: Your function always cuts at 0.5, whatever threshold it is given.

  - name: unchanged_by_threshold
    kind: choice
    points: 1
    prompt: The programme lowers the threshold from 0.5 to 0.2. What stays the same?
    options:
      a: The model's weights
      b: The confusion matrix
      c: Each household's predicted chance
      d: The model's cross-entropy on these households
    solution: [a, c, d]
    mistakes:
      - answer: b
        feedback: The confusion matrix counts decisions. Does any household's decision change?
      - answer: [a, c]
        feedback: >-
          Cross-entropy does not score only the final class. List what you need to compute it. Is
          the threshold on your list?

  - name: why_not_a_parameter
    kind: written
    prompt: The threshold is a number that changes the results. Why is it not a model parameter?
    solution: >-
      Parameters are learned by minimising the training loss, and they determine the predicted
      probabilities. The threshold is applied afterwards and changes neither. People choose it, from
      costs or capacity, to turn those probabilities into actions.
    rubric:
      - point: Says that the threshold is not learned in training, or leaves the probabilities unchanged
        points: 0.5
      - point: Says that it is chosen afterwards to turn probabilities into decisions
        points: 0.5
