title: Cautious or confident?
prompt: |
  Two classifiers make the same decisions on 1,000 households, so they have the same accuracy $a$.
  Each always gives the class that it picks the same probability $q$, its **confidence**. The
  *cautious* one has $q = 0.51$, so its predictions are all near 0.5. The *confident* one has
  $q = 0.99$, so its predictions are all near 0 or 1.
figure:
  alt: >-
    Counts of predicted probabilities. The cautious classifier's stand at 0.49 and 0.51, and the
    confident classifier's at 0.01 and 0.99.
  code: |
    plt.figure(figsize=(5.5, 2.4))
    plt.bar([0.49, 0.51], [500, 500], width=0.016, label="cautious")
    plt.bar([0.01, 0.99], [500, 500], width=0.016, hatch="////", label="confident")
    plt.xlabel("predicted probability $p$")
    plt.ylabel("households")
    plt.legend(loc=(0.6, 0.68))
parts:
  - name: confidence_loss
    kind: symbolic
    points: 1
    prompt: |
      What is the mean cross-entropy of a classifier with accuracy $a$ and confidence $q$? Ask what
      probability it gave to the true class when it was right, and when it was wrong.
    symbols: {a: probability, q: probability}
    solution: -a*log(q) - (1 - a)*log(1 - q)
    mistakes:
      - answer: -a*log(q)
        feedback: That covers the right decisions. The wrong ones have a loss too.
      - answer: -q*log(a) - (1 - q)*log(1 - a)
        feedback: >-
          The roles are swapped. One letter says how often a loss occurs, and the other is the
          probability that gets scored.
      - answer: a*log(q) + (1 - a)*log(1 - q)
        feedback: Your formula is always negative. Check the sign.

  - name: losses_at_90_percent
    kind: number
    points: 1
    prompt: Both get 900 decisions right. Give their mean losses as `[cautious, confident]`.
    solution: "[risks.confidence_risk(0.9, q) for q in (0.51, 0.99)]"
    mistakes:
      - answer: -np.log([0.51, 0.99])
        feedback: Those are the losses of one right decision. Include the 100 wrong ones.
      - answer: "[1000 * risks.confidence_risk(0.9, q) for q in (0.51, 0.99)]"
        feedback: Those are totals over the 1,000 households. The question asks for means.

  - name: losses_at_60_percent
    kind: number
    points: 1
    prompt: Now suppose that both get only 600 right. Give `[cautious, confident]` again.
    solution: "[risks.confidence_risk(0.6, q) for q in (0.51, 0.99)]"
    mistakes:
      - answer: "[risks.confidence_risk(0.6, q) for q in (0.99, 0.51)]"
        feedback: Check the order. The classifier that did better before need not do better now.
      - answer: -0.6 * np.log([0.51, 0.99])
        feedback: You have left out the 400 wrong decisions, where confidence is expensive.

  - name: best_confidence
    kind: symbolic
    points: 1
    prompt: For a given accuracy $a$, which $q$ gives the least loss? Set a derivative to zero.
    symbols: {a: probability}
    solution: a
    mistakes:
      - answer: "1"
        feedback: What does a single wrong decision cost a classifier that is completely certain?
      - answer: 1/2
        feedback: That is safe, but wasteful. A classifier that is usually right gains by saying so.
      - answer: 1 - a
        feedback: That makes a more accurate classifier less confident. Check your derivative's signs.

  - name: which_classifier
    kind: written
    prompt: Which classifier has the lower cross-entropy, and what does the answer depend on?
    solution: >-
      It depends on the accuracy. At 90% the confident classifier has the lower loss, but at 60% the
      cautious one does, because each confident error costs a great deal. Cross-entropy is least when
      the confidence matches how often the classifier is really right.
    rubric:
      - point: Says that the confident one wins at high accuracy and the cautious one at low accuracy
        points: 0.5
      - point: Explains that confident errors cost a lot, or that confidence should match accuracy
        points: 0.5
