title: An even number of visits
prompt: |
  The absolute risk is made of straight pieces, with a corner at each visit time. The plot shows it
  for five visits. Sketch what happens with six, when no visit is in the middle.
figure:
  alt: >-
    The absolute risk for five visit times. It falls in straight pieces to a single lowest corner,
    and then rises again.
  code: |
    visits = [12, 15, 21, 28, 35]
    corners = [7, *visits, 40]
    plt.figure(figsize=(5.5, 3))
    plt.plot(corners, [losses.mae(visits, h) for h in corners], "o-", markevery=slice(1, -1))
    plt.xlabel("prediction $h$ (minutes)")
    plt.ylabel("absolute risk")
draw: |
  short_visits = rng.choice(np.arange(10, 46), size=5, replace=False)
  friday_minutes = np.append(short_visits, rng.integers(190, 220))
  print("friday_minutes:", friday_minutes)
parts:
  - name: friday_minimiser
    kind: example
    points: 1
    prompt: Give a number $h$ that minimises the absolute risk on `friday_minutes`.
    solution: np.median(friday_minutes)
    conditions:
      - check: np.ndim(answer) == 0 and np.isrealobj(answer)
        feedback: Give a single number.
      - check: answer >= risks.absolute_minimisers(friday_minutes)[0]
        feedback: More visits lie above your prediction than below it, so raising it lowers the risk.
      - check: answer <= risks.absolute_minimisers(friday_minutes)[1]
        feedback: More visits lie below your prediction than above it, so lowering it lowers the risk.
    mistakes:
      - answer: friday_minutes.mean()
        feedback: That minimises the squared risk. The one long visit has pulled it above all the rest.

  - name: friday_minimiser_range
    kind: number
    points: 2
    prompt: It is not the only one. Give `[smallest minimiser, largest minimiser]`.
    solution: list(risks.absolute_minimisers(friday_minutes))
    mistakes:
      - answer: "[np.median(friday_minutes)] * 2"
        feedback: >-
          That is the conventional choice, but try a value slightly to one side of it. How far can
          you go before the risk changes?
      - answer: "[friday_minutes.min(), friday_minutes.max()]"
        feedback: That is the range of the data. The risk is least only where its slope is zero.

  - name: why_many_minimisers
    kind: written
    prompt: Why do all of those predictions have exactly the same risk?
    solution: >-
      Between the middle two values, three visits lie on each side of the prediction. Moving it adds
      as much loss on one side as it removes on the other, so the risk is flat there.
    rubric:
      - point: Says that equally many visits lie on each side of the prediction
        points: 0.5
      - point: Says that the gains and losses from moving it cancel, so the slope is zero
        points: 0.5
