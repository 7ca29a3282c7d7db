version: 1
test_cases:
- test_case: recorded
  steps:
  - user: /open A0003
    assertions:
    - intent:
      - open
    - decision: high
    - risk:
        value: 0.576614
        tolerance: 0.0005
    - bot_uttered:
        text: 'Opened case A0003. It is high risk: 57.7%, above the cut-off of 50%.'
  - user: /why
    assertions:
    - intent:
      - why
    - decision: high
    - risk:
        value: 0.576614
        tolerance: 0.0005
    - reasons:
      - grade
      - age
      - MonthsSinceLate
      - income
      - number of credit inquiries
    - bot_uttered:
        text: This case was assessed as high risk because the bureau grade was bad, the age was bad, the months
          since the last late payment was bad and the yearly income was bad, although the information on number
          of credit inquiries was good. The risk is 57.7%, above the cut-off of 50%.
  - user: /why 1
    assertions:
    - intent:
      - why
    - decision: high
    - risk:
        value: 0.576614
        tolerance: 0.0005
    - bot_uttered:
        text: Because in this case, the bureau grade was poor. That raised the risk, compared with a typical case.
  - user: /what_if income+=20000
    assertions:
    - intent:
      - what_if
    - decision: low
    - risk:
        value: 0.48335
        tolerance: 0.0005
    - bot_uttered:
        text: |-
          Hypothetical (yearly income: $70,900).
          The yearly income goes from $50,900 to $70,900. The risk goes from 57.7% to 48.3%, below the cut-off of 50%: now low risk.
  - user: /why top 3
    assertions:
    - intent:
      - why
    - decision: low
    - risk:
        value: 0.48335
        tolerance: 0.0005
    - bot_uttered:
        text: |-
          Hypothetical (yearly income: $70,900).
          This case was assessed as low risk: the risk is 48.3%, below the cut-off of 50%. The main factors, compared with a typical case:
          1. Number of credit inquiries in the last 6 months: 0 (lowered the risk, -0.45)
          2. Housing: owned (lowered the risk, -0.39)
          3. Loan amount: $23,000 (lowered the risk, -0.26)
  - user: /undo
    assertions:
    - intent:
      - undo
    - decision: high
    - risk:
        value: 0.576614
        tolerance: 0.0005
    - bot_uttered:
        text: Took back the yearly income raised by $20,000. This is the recorded case. The risk is 57.7%, above
          the cut-off of 50%.
  - user: /open A0001
    assertions:
    - intent:
      - open
    - decision: high
    - risk:
        value: 0.835945
        tolerance: 0.0005
    - bot_uttered:
        text: 'Opened case A0001. It is high risk: 83.6%, above the cut-off of 50%.'
  - user: /why
    assertions:
    - intent:
      - why
    - decision: high
    - risk:
        value: 0.835945
        tolerance: 0.0005
    - reasons:
      - number of credit inquiries
      - grade
      - MonthsSinceLate
    - bot_uttered:
        text: This case was assessed as high risk because the information on number of credit inquiries was bad
          and the bureau grade was bad, although the months since the last late payment was good. The risk is 83.6%,
          above the cut-off of 50%.
