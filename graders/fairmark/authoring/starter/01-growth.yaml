title: How savings grow
prompt: Interest is added once a year, and then earns interest itself.
given: |                    # students get this cell too
  deposit = 1200
  yearly_rate = 0.04
parts:
  - name: after_five_years  # the name that the student's notebook defines
    kind: number
    points: 1
    prompt: What is the deposit worth after five years?
    solution: savings.balance(deposit, yearly_rate, 5)
    mistakes:               # wrong answers that you expect, each with its own feedback
      - answer: deposit * (1 + 5 * yearly_rate)
        feedback: That is simple interest. Each year's interest earns interest too.

  - name: balance
    kind: function
    points: 2
    prompt: Write it for any amount, rate and number of years.
    solution: savings.balance
    tests:
      - args: 100, 0.1, 2
      - args: rng.uniform(10, 5000), rng.uniform(0.01, 0.2), int(rng.integers(2, 40))
        repeat: 10
        hidden: true
      - args: 250, -0.02, 3
        hidden: true

  - name: doubling_time
    kind: symbolic
    points: 1
    prompt: After how many years has a deposit doubled, at a yearly rate $r$?
    symbols: {r: positive}
    solution: log(2) / log(1 + r)
    mistakes:
      - answer: 1 / r
        feedback: That holds only if the interest earns nothing itself.

  - name: why_faster
    kind: written
    prompt: Why does the balance gain more in its tenth year than in its first?
    solution: The rate stays the same, but by then it applies to nine years of interest as well.
    rubric:
      - point: Says that earlier interest earns interest
        points: 1
