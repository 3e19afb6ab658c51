title: A rare event in a hospital
prompt: |
  Take these ideas somewhere new. A hospital wants to predict which patients will have a serious
  complication, so that a nurse can check on them early. It happens to **2%** of patients. Two
  measures look past accuracy:

  - **Recall** is the share of the patients with a complication who were flagged.
  - **Precision** is the share of the flagged patients who had a complication.
parts:
  - name: never_flag_scores
    kind: number
    points: 2
    prompt: One baseline never flags anyone. Give its `[accuracy, recall]`, as fractions of 1.
    solution: "[measure([1] + [0] * 49, [0] * 50, 0.5) for measure in (decisions.accuracy, decisions.recall)]"
    mistakes:
      - answer: "[0.98, 0.98]"
        feedback: Recall looks only at the patients who have the complication. How many are flagged?
      - answer: "[0.02, 0]"
        feedback: Accuracy counts every right decision, including each healthy patient left unflagged.
      - answer: "[98, 0]"
        feedback: Give fractions of 1 rather than percentages.

  - name: base_rate_loss
    kind: number
    points: 2
    prompt: Another baseline gives every patient $p = 0.02$. What is its mean cross-entropy?
    solution: losses.cross_entropy([1] + [0] * 49, 0.02)
    mistakes:
      - answer: -np.log(0.02)
        feedback: That is the loss for a patient who has the complication. Average over all patients.
      - answer: -np.log(0.98)
        feedback: That is the loss for a healthy patient. The others are few, but each costs a lot.
      - answer: -0.02 * np.log(0.02)
        feedback: The healthy patients' losses are small, but they are not zero, and there are many.

  - name: precision_and_recall
    kind: number
    points: 2
    prompt: |
      A real model is tried on 1,000 patients. Give its `[precision, recall]`, as fractions of 1.

      | | Complication | No complication |
      |---|---|---|
      | Flagged | 15 | 45 |
      | Not flagged | 5 | 935 |
    solution: "[15 / (15 + 45), 15 / (15 + 5)]"
    mistakes:
      - answer: "[15 / (15 + 5), 15 / (15 + 45)]"
        feedback: You have swapped them. Which measure starts from the patients who were flagged?
      - answer: "[(15 + 935) / 1000, 15 / (15 + 5)]"
        feedback: Your first number is the accuracy. Precision looks only at the flagged patients.

  - name: hospital_plan
    kind: written
    prompt: |
      Advise the hospital. Choose a baseline, a training loss and two measures to report, and name
      the decision that each measure informs.
    solution: >-
      Compare against predicting the 2% base rate for everyone, since even never flagging is 98%
      accurate. Train with cross-entropy, which rewards good probabilities. Report recall, to decide
      whether the threshold catches enough complications to be safe, and precision, to decide whether
      the nurses can cope with the false alarms.
    rubric:
      - point: Chooses a simple baseline, such as the base rate or never flagging
        points: 0.5
      - point: Chooses a loss that scores probabilities, such as cross-entropy
        points: 0.5
      - point: Links recall, or a similar measure, to deciding whether enough complications are caught
        points: 0.5
      - point: Links precision, or a similar measure, to a decision about workload or false alarms
        points: 0.5
