title: Lower loss, higher cost
prompt: |
  The programme contacts a household when $p \ge 0.5$. A wasted visit (a false positive) costs £10.
  Missing a household that would have said yes (a false negative) costs £100 in lost benefit. Right
  decisions cost nothing. Here are five training households, and one model's chances for them.
given: |
  training_outcomes = np.array([1, 1, 0, 0, 0])
  current_chances = np.array([0.80, 0.45, 0.60, 0.55, 0.10])
parts:
  - name: current_cost
    kind: number
    points: 1
    prompt: What is the total cost, in pounds, of acting on `current_chances`?
    solution: decisions.cost(training_outcomes, current_chances, 0.5, c_fp=10, c_fn=100)
    mistakes:
      - answer: decisions.cost(training_outcomes, current_chances, 0.5, c_fp=100, c_fn=10)
        feedback: You have swapped the costs. The expensive error is to leave out a household with $y = 1$.
      - answer: 3 * 10 + 100
        feedback: You charged for every visit. Here only a wasted one costs anything.

  - name: misleading_models
    kind: example
    points: 2
    prompt: |
      Invent two models for `training_outcomes`. The **first** must have a mean cross-entropy at least
      0.05 **lower** than the second, and yet a **higher** total cost. Give a list of two lists, each
      holding five probabilities strictly between 0 and 1.
    solution: "[[0.95, 0.45, 0.05, 0.05, 0.05], [0.6, 0.6, 0.4, 0.4, 0.4]]"
    conditions:
      - check: np.shape(answer) == (2, 5)
        feedback: Give a list of two lists, with five numbers in each.
      - check: decisions.are_probabilities(answer)
        feedback: Every probability must be strictly between 0 and 1.
      - check: >-
          losses.cross_entropy(training_outcomes, answer[0]) + 0.05
          <= losses.cross_entropy(training_outcomes, answer[1])
        feedback: >-
          The first model's mean cross-entropy must be at least 0.05 below the second's. Where could
          it be more confident, or the second less so?
      - check: >-
          decisions.cost(training_outcomes, answer[0], 0.5, c_fp=10, c_fn=100)
          > decisions.cost(training_outcomes, answer[1], 0.5, c_fp=10, c_fn=100)
        feedback: >-
          The first model has the lower loss, but it does not cost more. Look for an error that adds
          little to the loss and a lot to the bill.

  - name: choosing_a_model
    kind: choice
    points: 1
    prompt: Several models are on offer. How should the programme choose one to deploy?
    options:
      a: Take the lowest training loss, since that marks the best model.
      b: Compare the cost of their decisions on held-out households.
      c: Take the lowest held-out loss, since a loss measures usefulness objectively.
      d: Take the highest held-out accuracy, since that makes the fewest errors.
    solution: b
    mistakes:
      - answer: a
        feedback: >-
          The lowest training loss need not mark the best model. A model can get there by memorising
          its training set, and it can still make the errors that matter most.
      - answer: c
        feedback: >-
          Holding data out is wise, but a loss does not measure usefulness objectively. Somebody chose
          what it penalises, and this one knows nothing of the £10 and the £100.
      - answer: d
        feedback: Accuracy counts every error alike. Would you rather make two wasted visits or one miss?

  - name: why_loss_misleads
    kind: written
    prompt: Describe a case, such as yours, where training loss is a poor guide to value. What goes wrong?
    solution: >-
      A model that is confidently right about most households but just misses one who would have
      said yes has a low loss and a high cost. Cross-entropy scores probabilities and treats both
      classes alike, whereas the programme pays for decisions, and a miss costs ten times as much as
      a wasted visit.
    rubric:
      - point: Describes a concrete case in which the model with the lower loss is worse to use
        points: 0.5
      - point: Names what the loss leaves out, such as the unequal costs of errors or the decision made
        points: 0.5
