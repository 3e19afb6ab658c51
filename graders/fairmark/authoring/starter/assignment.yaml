title: Compound interest
intro: |
  Run the cells in order. After each exercise, a check tells you whether your answers have the
  right form. Hidden tests follow once you hand in.
reference: reference        # private Python modules, which specs use by name
setup: |                    # students get this cell
  import numpy as np
