# Model-written. The assistant answers one thing itself, and hands all else to whyrisk.
version: "3.1"
nlu:
- intent: opening_hours
  examples: |
    - opening hours
    - what are your opening hours
    - credit desk opening hours
    - desk opening times on weekdays
    - office hours please
- intent: risk_question
  examples: |
    - why high risk
    - why was that bad
    - open case 12
    - what if she borrowed less
    - and over two years
    - what would change the decision
    - what are the main reasons
    - how accurate is the model
    - undo
rules:
- rule: opening hours
  steps: [{intent: opening_hours}, {action: utter_opening_hours}]
- rule: a question about risk
  steps: [{intent: risk_question}, {action: action_whyrisk}]
- rule: anything else
  steps: [{intent: nlu_fallback}, {action: action_whyrisk}]
