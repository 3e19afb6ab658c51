title: Same accuracy, different loss
prompt: |
  To turn a probability into a decision, predict 1 when $p \ge 0.5$ and 0 otherwise. **Accuracy** is
  the share of those decisions that match the labels. Here is what four households did.
given: |
  pilot_outcomes = np.array([1, 1, 0, 0])
parts:
  - name: equally_accurate_models
    kind: example
    points: 2
    prompt: |
      Invent two models that have the **same accuracy** on `pilot_outcomes`, but mean cross-entropies
      that differ by **at least 0.2**. Give a list of two lists, each holding one model's four
      probabilities, strictly between 0 and 1.
    solution: "[[0.9, 0.9, 0.1, 0.1], [0.6, 0.6, 0.4, 0.4]]"
    conditions:
      - check: np.shape(answer) == (2, 4)
        feedback: Give a list of two lists, with four numbers in each.
      - check: decisions.are_probabilities(answer)
        feedback: Every probability must be strictly between 0 and 1.
      - check: >-
          decisions.accuracy(pilot_outcomes, answer[0], 0.5)
          == decisions.accuracy(pilot_outcomes, answer[1], 0.5)
        feedback: >-
          Your models have different accuracies. How far can a probability move without changing
          its decision?
      - check: >-
          abs(losses.cross_entropy(pilot_outcomes, answer[0])
              - losses.cross_entropy(pilot_outcomes, answer[1])) >= 0.2
        feedback: >-
          The accuracies match, but the mean cross-entropies are less than 0.2 apart. Think about
          how sure each model is.

  - name: nudged_probability
    kind: choice
    points: 1
    prompt: For a household with $y = 1$, a model raises $p$ from 0.1 to 0.4. What happens?
    options:
      a: Accuracy and cross-entropy both improve.
      b: Neither changes, because the predicted class is still wrong.
      c: Accuracy stays the same, and cross-entropy falls.
      d: Accuracy stays the same, and cross-entropy rises.
    solution: c
    mistakes:
      - answer: a
        feedback: Accuracy counts decisions. Work out this household's decision before and after.
      - answer: b
        feedback: >-
          Cross-entropy does not score only the final class. Look for the threshold in its formula.
      - answer: d
        feedback: The model now gives more probability to what happened. Should that cost it more?

  - name: why_accuracy_hides_loss
    kind: written
    prompt: How can two models with the same accuracy have different cross-entropy?
    solution: >-
      Accuracy only counts which side of the threshold each probability falls on. Cross-entropy
      uses the probability given to the true outcome, so it rewards a model for being confident
      when it is right and penalises it for being confident when it is wrong.
    rubric:
      - point: Says that accuracy depends only on which side of the threshold a probability falls
        points: 0.5
      - point: Says that cross-entropy depends on how much probability the true outcome was given
        points: 0.5
