title: Sum or mean?
prompt: |
  Training scores a batch of cases, and then takes a step of **gradient descent**:

  $$w \leftarrow w - \text{learning rate} \times \text{gradient of the batch loss}$$

  Some libraries add up the losses in the batch, and others average them. Here is a batch of five.
given: |
  batch_labels = np.array([0, 0, 1, 1, 1])
  batch_logits = np.array([-6.0, -1.0, 0.0, 1.0, 6.0])
  batch_chances = 1 / (1 + np.exp(-batch_logits))
parts:
  - name: batch_sum_and_mean
    kind: number
    points: 1
    prompt: Find the five cross-entropy losses, and give `[their sum, their mean]`.
    solution: >-
      [losses.log_loss(batch_labels, batch_chances).sum(),
       losses.cross_entropy(batch_labels, batch_chances)]
    mistakes:
      - answer: losses.cross_entropy(batch_labels, batch_chances) * np.array([1, 5])
        feedback: Check the order. With five positive losses, which of the two must be larger?
      - answer: losses.cross_entropy(1, batch_chances) * np.array([5, 1])
        feedback: You scored every case as if its label were 1. Two of these households declined.

  - name: gradient_ratio
    kind: number
    points: 1
    prompt: The gradient of the summed loss is how many times the gradient of the mean loss?
    solution: len(batch_labels)
    mistakes:
      - answer: "1"
        feedback: >-
          The two gradients point the same way, but are they the same size? Think about what
          multiplying a function by a constant does to its slope.
      - answer: 1 / len(batch_labels)
        feedback: That is the ratio the other way up. Which of the two losses is steeper?

  - name: matching_learning_rate
    kind: number
    points: 1
    prompt: |
      With the mean loss, a learning rate of 0.1 works well. Which learning rate takes exactly the
      same steps with the summed loss?
    solution: 0.1 / len(batch_labels)
    mistakes:
      - answer: 0.1 * len(batch_labels)
        feedback: That makes the steps larger still. The rate has to undo the change in the gradient.
      - answer: "0.1"
        feedback: A step is the rate times the gradient, and the gradient has changed.

  - name: why_average
    kind: written
    prompt: What changes when you sum the losses instead of averaging them, and what does not?
    solution: >-
      Summing multiplies the loss and its gradient by the batch size, so the steps are larger unless
      the learning rate is divided by that size. The best parameters do not change, because
      multiplying a function by a positive constant does not move its minimum.
    rubric:
      - point: Says that the loss and gradient, and so the step, are scaled by the batch size
        points: 0.5
      - point: Says that the best parameters, or the direction of the gradient, stay the same
        points: 0.5
