title: There and back
parts:
  - name: steps
    kind: example
    points: 1
    prompt: Give three steps along a line, none of them zero, that end where they began.
    solution: [1, 2, -3]
    conditions:
      - check: len(answer) == 3 and all(step != 0 for step in answer)
        feedback: Give three steps, none of them zero.
      - check: abs(sum(answer)) < 1e-9
        feedback: These steps do not end where they began.

  - name: why_zero
    kind: written
    prompt: Why is the average velocity of a round trip zero, though its average speed is not?
    solution: Velocity follows displacement, which cancels; speed follows distance, which adds up.
    rubric:
      - {point: Displacement cancels, points: 1}
      - {point: Distance adds up, points: 1}
