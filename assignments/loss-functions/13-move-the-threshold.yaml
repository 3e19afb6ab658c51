title: Move the threshold, or retrain?
prompt: |
  The model's probabilities are trustworthy: of the households given 0.3, about 30% do take up the
  offer. The programme contacts those **at or above** its threshold. But its circumstances change.
given: |
  waiting_list_chances = np.array([0.58, 0.12, 0.91, 0.34, 0.72, 0.53, 0.07, 0.84, 0.66, 0.45])
parts:
  - name: capacity_threshold
    kind: example
    points: 1
    prompt: |
      This week there are staff for only three visits. Give a threshold at which **exactly three**
      households on the waiting list are contacted.
    solution: np.sort(waiting_list_chances)[-4:-2].mean()
    conditions:
      - check: np.ndim(answer) == 0 and decisions.are_probabilities(answer)
        feedback: Give a single number strictly between 0 and 1.
      - check: decisions.decide(waiting_list_chances, answer).sum() <= 3
        feedback: That contacts more than three households. Sort the chances, and count from the top.
      - check: decisions.decide(waiting_list_chances, answer).sum() >= 3
        feedback: That contacts fewer than three households, which leaves staff idle.
    mistakes:
      - answer: "0.66"
        feedback: Nearly. A household whose chance is exactly the threshold is contacted too.

  - name: cheapest_threshold
    kind: symbolic
    points: 2
    prompt: |
      Later there are staff to spare, and only costs matter. A wasted visit costs $c_{FP}$, a missed
      household costs $c_{FN}$, and right decisions cost nothing. Which threshold gives the least
      expected cost?

      *Hint:* for a household with chance $p$, write down the expected cost of contacting it and of
      leaving it out. At which $p$ are they equal?
    symbols: {c_FP: positive, c_FN: positive}
    solution: c_FP / (c_FP + c_FN)
    mistakes:
      - answer: c_FN / (c_FP + c_FN)
        feedback: If a miss becomes very costly, you should contact more households. Does your threshold?
      - answer: c_FP / c_FN
        feedback: That can exceed 1. It is the odds $p / (1 - p)$ at the threshold, so solve for $p$.
      - answer: 1/2
        feedback: That is cheapest only when the two errors cost the same.

  - name: why_move_the_threshold
    kind: written
    prompt: Describe a case in which you would move the threshold instead of retraining. Why is that enough?
    solution: >-
      If the budget is cut and fewer visits are possible, I would raise the threshold. Households
      behave as they did before, so the model's probabilities are still right, and retraining would
      give the same ones. Only the rule for acting on them needs to change.
    rubric:
      - point: Gives a case in which capacity, costs or priorities change
        points: 0.5
      - point: Says that the probabilities are still valid, so only the decision rule needs to change
        points: 0.5
