version: 1
description: A group decides whether to enter a pizzeria. This is the running example of the RX paper.
outcome: enter
better: higher
variables:
  spelling:
    description: margherita is spelt correctly
    domain: [0, 1]
    default: 1
    aliases: [spelt, spell, margherita, menu]
    says: {0: margherita is misspelt, 1: margherita is spelt correctly}
  pineapple:
    description: there is pineapple on the pizzas
    domain: [0, 1]
    default: 0
    says: {0: there is no pineapple on the pizzas, 1: there is pineapple on the pizzas}
  italian:
    description: the pizzeria seems Italian
    domain: [0, 1]
    equation: spelling and not pineapple
    aliases: [authentic]
    says: {0: the pizzeria does not seem Italian, 1: the pizzeria seems Italian}
  enter:
    description: the group goes in
    domain: [0, 1]
    equation: italian
    aliases: [go in, going in]
    says: {0: the group stays out, 1: the group goes in}
