title: Binary cross-entropy
prompt: |
  Now the target is a label: $y = 1$ if a household takes up the offer and $y = 0$ if not. The model
  gives a probability $p$ that $y = 1$. Its **cross-entropy**, or log loss, is minus the natural
  logarithm of the probability that it gave to *what actually happened*.
figure:
  alt: >-
    Cross-entropy against the predicted probability p. For y = 1 it falls from very large near
    p = 0 to zero at p = 1. For y = 0 the curve is the mirror image.
  code: |
    grid = np.linspace(0.01, 0.99, 197)
    plt.figure(figsize=(5.5, 3))
    plt.plot(grid, losses.log_loss(1, grid), label="took up the offer ($y = 1$)")
    plt.plot(grid, losses.log_loss(0, grid), "--", label="declined ($y = 0$)")
    plt.xlabel("predicted probability $p$")
    plt.ylabel("cross-entropy")
    plt.legend()
parts:
  - name: household_loss
    kind: number
    points: 1
    prompt: The model says $p = 0.8$, and the household takes up the offer. What is the loss?
    solution: losses.cross_entropy([1], [0.8])
    mistakes:
      - answer: -np.log10(0.8)
        feedback: You used logarithms to base 10. Use the natural logarithm, `np.log`.
      - answer: -np.log2(0.8)
        feedback: You used base 2, which measures the loss in bits. Use the natural logarithm.
      - answer: -np.log(1 - 0.8)
        feedback: That is the loss had the household declined. Which outcome happened?
      - answer: np.log(0.8)
        feedback: The logarithm of a probability is never positive, and this loss is never negative.

  - name: cross_entropy_formula
    kind: symbolic
    points: 1
    prompt: Give one formula for a household's loss that works for both $y = 0$ and $y = 1$.
    symbols: {y: binary, p: probability}
    solution: -y*log(p) - (1 - y)*log(1 - p)
    mistakes:
      - answer: -y*log(p)
        feedback: Put in $y = 0$. Your formula lets the model say anything about such a household.
      - answer: y*log(p) + (1 - y)*log(1 - p)
        feedback: That is the log-likelihood, for which higher is better. A loss runs the other way.
      - answer: -y*log(1 - p) - (1 - y)*log(p)
        feedback: Put in $y = 1$ and $p$ near 1. Such a good prediction should cost almost nothing.

  - name: cross_entropy
    kind: function
    points: 2
    prompt: |
      Write the **mean** loss over a batch. `y` and `p` are arrays of the same length, and every
      probability is strictly between 0 and 1.
    solution: losses.cross_entropy
    tests:
      - args: np.array([1, 0, 1]), np.array([0.9, 0.3, 0.6])
      - args: rng.integers(0, 2, size=20), rng.uniform(0.02, 0.98, size=20)
        repeat: 3
        hidden: true
      - args: np.array([0, 0, 0]), np.array([0.1, 0.5, 0.7])
        hidden: true
      - args: np.array([1, 0, 1, 0]), np.array([0.001, 0.999, 0.999, 0.4])
        hidden: true
      - args: np.array([0]), np.array([0.35])
        hidden: true
    mistakes:
      - answer: |
          def cross_entropy(y, p):
              return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))
        feedback: That is the total loss of the batch. The question asks for its mean.
      - answer: |
          def cross_entropy(y, p):
              return -np.mean(y * np.log(p))
        feedback: Households with $y = 0$ add nothing to your loss, however wrong the model was.
      - answer: |
          def cross_entropy(y, p):
              return np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))
        feedback: Your result is negative, and rises as the predictions improve. Check the sign.

  - name: cross_entropy_from_logits
    kind: function
    points: 2
    prompt: |
      A model usually computes a score $z$, its **logit**, and then $p = 1 / (1 + e^{-z})$. For a
      large $z$ the computer rounds $p$ to exactly 1, and $\log(1 - p)$ breaks. Write the mean loss
      directly from an array of logits, so that it stays finite and accurate at $z = \pm 1000$.

      *Hint:* substitute for $p$ and simplify on paper first. `np.logaddexp(a, b)` computes
      $\log(e^a + e^b)$ safely.
    solution: losses.cross_entropy_from_logits
    tests:
      - args: np.array([0, 0, 1, 1, 1]), np.array([-6.0, -1.0, 0.0, 1.0, 6.0])
      - args: np.array([0, 1]), np.array([1000.0, 1000.0])
      - args: rng.integers(0, 2, size=20), rng.normal(0, 2, size=20)
        repeat: 3
        hidden: true
      - args: rng.integers(0, 2, size=30), rng.uniform(-1000, 1000, size=30)
        repeat: 2
        hidden: true
      - args: np.array([1, 0, 1]), np.array([-1000.0, 1000.0, 0.0])
        hidden: true
      - args: np.array([1, 0, 0]), np.array([1000.0, -1000.0, 0.5])
        hidden: true
    mistakes:
      - answer: |
          def cross_entropy_from_logits(y, z):
              p = 1 / (1 + np.exp(-z))
              return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))
        feedback: >-
          The mathematics is right, but at large logits $p$ becomes exactly 0 or 1 before you take
          its logarithm. Simplify until you no longer need to compute $p$.
      - answer: |
          def cross_entropy_from_logits(y, z):
              p = np.clip(1 / (1 + np.exp(-z)), 1e-12, 1 - 1e-12)
              return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))
        feedback: >-
          Clipping keeps the loss finite by capping it, so a wrong logit of 1000 costs no more than
          one of 40. Work with $z$ itself.
      - answer: |
          def cross_entropy_from_logits(y, z):
              return np.mean(np.logaddexp(0, -z))
        feedback: That is the loss when every label is 1. Work out the case $y = 0$ too.
