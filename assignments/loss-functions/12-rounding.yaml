title: Do not round first
prompt: |
  In the end a household is either contacted or not. So a colleague suggests rounding each
  probability before computing cross-entropy: to 1 if $p \ge 0.5$, and to 0 otherwise. Try the idea
  on households that took up the offer, so that $y = 1$.
parts:
  - name: losses_after_rounding
    kind: number
    points: 1
    prompt: |
      Two such households were given $p = 0.51$ and $p = 0.49$. List their two losses **after
      rounding**, in that order. Work by hand from the definition; NumPy writes $\infty$ as `np.inf`.
    solution: losses.log_loss(1, decisions.decide([0.51, 0.49], 0.5))
    mistakes:
      - answer: losses.log_loss(1, [0.51, 0.49])
        feedback: Those are the losses before rounding. Round each probability first.
      - answer: "[0, 1]"
        feedback: >-
          That counts wrong decisions, but cross-entropy takes a logarithm. What does $-\log p$ do as
          $p$ approaches 0?
      - answer: "[1, 0]"
        feedback: Those are the rounded probabilities. Now find the loss of each.

  - name: rounded_alike
    kind: example
    points: 2
    prompt: |
      List two probabilities, strictly between 0 and 1, that **round to the same value**, although
      before rounding one has **at least ten times** the loss of the other when $y = 1$.
    solution: "[0.55, 0.97]"
    conditions:
      - check: np.shape(answer) == (2,)
        feedback: Give a list of exactly two numbers.
      - check: decisions.are_probabilities(answer)
        feedback: Both probabilities must be strictly between 0 and 1.
      - check: decisions.decide(answer[0], 0.5) == decisions.decide(answer[1], 0.5)
        feedback: Your probabilities are on opposite sides of 0.5, so rounding still tells them apart.
      # The margin admits an exact factor of ten, such as p and p ** 10, despite rounding error.
      - check: losses.log_loss(1, min(answer)) / losses.log_loss(1, max(answer)) >= 10 - 1e-9
        feedback: >-
          They round alike, but neither loss is ten times the other. Where on the curve of $-\log p$
          is the loss very small?

  - name: why_not_round
    kind: written
    prompt: Give your colleague two reasons not to round before computing cross-entropy.
    solution: >-
      Rounding throws away confidence, so a hesitant prediction and a sure one score the same and a
      small improvement gives training no gradient to follow. It also makes every loss either zero or
      infinite, so a single wrong decision makes the average infinite.
    rubric:
      - point: Says that rounding discards confidence, or leaves no gradient for training to follow
        points: 0.5
      - point: Says that a wrong rounded prediction has infinite loss
        points: 0.5
