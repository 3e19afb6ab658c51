title: Falling
parts:
  - name: drop
    kind: symbolic
    points: 1
    prompt: How far does a body fall from rest in time $t$?
    symbols: {g: positive, t: positive}
    solution: g*t^2/2
    mistakes:
      - answer: g*t
        feedback: That is its speed.

  - name: fall_time
    kind: function
    points: 2
    prompt: Write the time that a fall takes.
    solution: motion.fall_time
    tests:
      - args: "19.62"
      - args: rng.uniform(1, 100), g=rng.uniform(1, 20)
        repeat: 5
        hidden: true

  - name: grows
    kind: choice
    points: 1
    prompt: What grows during a fall in a vacuum?
    options: {a: The speed, b: The acceleration, c: The kinetic energy}
    solution: [a, c]
    mistakes:
      - answer: b
        feedback: Gravity pulls no harder on a fast body.
