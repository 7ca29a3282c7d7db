version: "3.1"
intents: [opening_hours, risk_question]
actions: [action_whyrisk]
slots:
  whyrisk_state:
    type: any
    influence_conversation: false
    mappings: [{type: custom}]
responses:
  utter_opening_hours:
  - text: The credit desk is open on weekdays from 9 to 5.
