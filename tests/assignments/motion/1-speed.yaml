title: Average speed
given: |
  distances = np.array([30.0, 50.0, 20.0])
  hours = np.array([1.0, 0.5, 2.0])
parts:
  - name: trip_speed
    kind: number
    points: 1
    prompt: What is the average speed over the whole trip?
    solution: motion.average_speed(distances, hours)
    mistakes:
      - answer: np.mean(distances / hours)
        feedback: That is the mean of the speeds, but slow legs last longer.

  - name: average_speed
    kind: function
    points: 2
    prompt: Write it for any trip. A trip of no legs has speed 0.
    solution: motion.average_speed
    tests:
      - args: np.array([10.0, 30.0]), np.array([1.0, 1.0])
      - args: rng.uniform(1, 99, size=6), rng.uniform(0.1, 3, size=6)
        repeat: 5
        hidden: true
      - args: np.array([]), np.array([])
        hidden: true
    mistakes:
      - answer: |
          def average_speed(distances, hours):
              return float(np.mean(distances / hours))
        feedback: Divide the whole distance by the whole time.
