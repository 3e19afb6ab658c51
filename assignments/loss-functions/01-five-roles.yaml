title: The five roles in a regression
prompt: |
  To plan its days, the programme fits a linear regression to its past visits:

  $$\text{minutes} \approx 10 + 4 \times \text{residents} + 2 \times \text{rooms}$$

  One home has 3 residents and 5 rooms, so the formula gives 32 minutes. The visit really took
  35 minutes, and training scores that miss as $(35 - 32)^2 = 9$. Match each role to its numbers.
parts:
  - name: role_inputs
    kind: choice
    points: 0.5
    prompt: What are the **inputs**?
    options:
      a: 10, 4 and 2
      b: 3 and 5
      c: 3, 5 and 35
    solution: b
    mistakes:
      - answer: a
        feedback: Those numbers are the same for every home. Inputs describe this particular one.
      - answer: c
        feedback: >-
          An input must be known when you make the prediction. Which of those numbers do you learn
          only after the visit?

  - name: role_target
    kind: choice
    points: 0.5
    prompt: What is the **target**?
    options:
      a: "9"
      b: "32"
      c: "35"
    solution: c
    mistakes:
      - answer: a
        feedback: That number scores the model. The target would exist even with no model at all.
      - answer: b
        feedback: That number came out of the formula. The target is observed, not computed.

  - name: role_parameters
    kind: choice
    points: 0.5
    prompt: What are the **parameters**?
    options:
      a: 10, 4 and 2
      b: 4 and 2
      c: 3 and 5
    solution: a
    mistakes:
      - answer: b
        feedback: >-
          A parameter is any number that training chooses, whether or not it multiplies an input.
      - answer: c
        feedback: Those are facts about one home. Training cannot change them.

  - name: role_prediction
    kind: choice
    points: 0.5
    prompt: What is the **prediction**?
    options:
      a: The whole formula
      b: "35"
      c: "32"
    solution: c
    mistakes:
      - answer: a
        feedback: >-
          A model is not its prediction. The formula is the model: a single rule, which makes a
          different prediction for each home.
      - answer: b
        feedback: That is what happened. A prediction is made before the visit.

  - name: role_loss
    kind: choice
    points: 1
    prompt: What is the **loss**?
    options:
      a: "3"
      b: "9"
      c: "32"
    solution: b
    mistakes:
      - answer: a
        feedback: >-
          Target minus prediction is the *residual*, which can have either sign. The loss is the
          penalty that training attaches to it.
      - answer: c
        feedback: That number uses the inputs alone. A loss also needs what really happened.
