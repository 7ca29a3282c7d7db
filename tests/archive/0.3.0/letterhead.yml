name: Example & Sons <Lending>
address: |
  1 Sample Street
  Newtown
contact: 555 0100
reapply: You may apply again after 90 days.
paragraphs:
  - You may ask for a copy of the data that we hold about you.
  - We do not discriminate against applicants.
