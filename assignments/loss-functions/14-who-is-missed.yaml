title: Who gets missed?
prompt: |
  The programme serves both town and countryside, and contacts a household when $p \ge 0.5$. A
  group's **miss rate** looks at its households that would take up the offer, and is the share of
  them that are not contacted. Of these six households, the first three are rural.
given: |
  is_rural = np.array([True, True, True, False, False, False])
  district_outcomes = np.array([1, 1, 0, 1, 1, 0])
  district_chances = np.array([0.7, 0.4, 0.2, 0.9, 0.8, 0.6])
parts:
  - name: rural_miss_rate
    kind: number
    points: 1
    prompt: What is the rural miss rate under `district_chances`, as a fraction of 1?
    solution: decisions.miss_rate(district_outcomes, district_chances, 0.5, is_rural)
    mistakes:
      - answer: 1 / 3
        feedback: You divided by all the rural households. One that would decline cannot be missed.
      - answer: 1 / 4
        feedback: That is the miss rate of the whole district. Look at the rural households alone.
      - answer: 2 / 3
        feedback: That is the share not contacted. Leaving out a household with $y = 0$ is not a miss.

  - name: unequal_models
    kind: example
    points: 2
    prompt: |
      Invent two models with the **same mean cross-entropy** on `district_outcomes`, to within 0.01,
      but **different rural miss rates**. Give a list of two lists, each holding six probabilities
      strictly between 0 and 1.
    solution: "[[0.9, 0.9, 0.1, 0.3, 0.3, 0.1], [0.3, 0.3, 0.1, 0.9, 0.9, 0.1]]"
    conditions:
      - check: np.shape(answer) == (2, 6)
        feedback: Give a list of two lists, with six numbers in each.
      - check: decisions.are_probabilities(answer)
        feedback: Every probability must be strictly between 0 and 1.
      - check: >-
          abs(losses.cross_entropy(district_outcomes, answer[0])
              - losses.cross_entropy(district_outcomes, answer[1])) <= 0.01
        feedback: >-
          The mean cross-entropies differ by more than 0.01. Does an average depend on which
          household has which loss?
      - check: >-
          decisions.miss_rate(district_outcomes, answer[0], 0.5, is_rural)
          != decisions.miss_rate(district_outcomes, answer[1], 0.5, is_rural)
        feedback: >-
          The losses match, but so do the rural miss rates. Only the rural households with $y = 1$
          count towards that rate.

  - name: what_loss_misses
    kind: written
    prompt: |
      Name a concern about deploying a model that its cross-entropy would not reveal, and say why
      not. What would you check instead?
    solution: >-
      A model may keep missing rural households, so that they lose out on the offer. Cross-entropy
      averages over everyone and does not record who bears the errors. I would compare the miss
      rates of the groups on held-out data before deploying it.
    rubric:
      - point: Names a concern, such as unfairness to a group, and says why the average loss hides it
        points: 0.5
      - point: Proposes a check that would reveal it, such as error rates for each group
        points: 0.5
