version: 1
test_cases:
- test_case: recorded
  steps:
  - user: /open A0003
    assertions:
    - intent:
      - open
    - decision: low
    - risk:
        value: 0.3983
        tolerance: 0.0005
    - bot_uttered:
        text: 'Opened case A0003. It is low risk: 39.8%, below the cut-off of 50%.'
  - user: /why
    assertions:
    - intent:
      - why
    - decision: low
    - risk:
        value: 0.3983
        tolerance: 0.0005
    - reasons:
      - home
      - number of credit inquiries in the last months
      - LoanAmount
      - grade
    - bot_uttered:
        text: This case was assessed as low risk because the housing was good, the information on number of credit
          inquiries in the last months was good and the loan amount was good, although the bureau grade was bad.
          The risk is 39.8%, below the cut-off of 50%.
  - user: /why 1
    assertions:
    - intent:
      - why
    - decision: low
    - risk:
        value: 0.3983
        tolerance: 0.0005
    - bot_uttered:
        text: Because in this case, the housing was owned. That lowered the risk, compared with a typical case.
  - user: /what_if income+=20000
    assertions:
    - intent:
      - what_if
    - decision: low
    - risk:
        value: 0.330335
        tolerance: 0.0005
    - bot_uttered:
        text: |-
          Hypothetical (yearly income: $70,900).
          The yearly income goes from $50,900 to $70,900. The risk goes from 39.8% to 33%, below the cut-off of 50%: still low risk.
  - user: /why top 3
    assertions:
    - intent:
      - why
    - decision: low
    - risk:
        value: 0.330335
        tolerance: 0.0005
    - bot_uttered:
        text: |-
          Hypothetical (yearly income: $70,900).
          This case was assessed as low risk: the risk is 33%, below the cut-off of 50%. The main factors, compared with a typical case:
          1. Housing: owned (lowered the risk, -0.57)
          2. Number of credit inquiries in the last 6 months: 0 (lowered the risk, -0.33)
          3. Loan amount: $23,000 (lowered the risk, -0.25)
  - user: /undo
    assertions:
    - intent:
      - undo
    - decision: low
    - risk:
        value: 0.3983
        tolerance: 0.0005
    - bot_uttered:
        text: Took back the yearly income raised by $20,000. This is the recorded case. The risk is 39.8%, below
          the cut-off of 50%.
  - user: /open A0001
    assertions:
    - intent:
      - open
    - decision: high
    - risk:
        value: 0.876165
        tolerance: 0.0005
    - bot_uttered:
        text: 'Opened case A0001. It is high risk: 87.6%, above the cut-off of 50%.'
  - user: /why
    assertions:
    - intent:
      - why
    - decision: high
    - risk:
        value: 0.876165
        tolerance: 0.0005
    - reasons:
      - number of credit inquiries in the last months
      - income
      - MonthsSinceLate
    - bot_uttered:
        text: This case was assessed as high risk because the information on number of credit inquiries in the last
          months was bad and the yearly income was bad, although the months since the last late payment was good.
          The risk is 87.6%, above the cut-off of 50%.
