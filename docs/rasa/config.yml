recipe: default.v1
language: en
assistant_id: whyrisk-example
pipeline:
- name: WhitespaceTokenizer
- name: CountVectorsFeaturizer
- name: LogisticRegressionClassifier
- name: FallbackClassifier
  threshold: 0.7
policies:
- name: RulePolicy
  # A slash command is no intent of this assistant, so it arrives here.
  core_fallback_action_name: action_whyrisk
