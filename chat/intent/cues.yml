# English that means the same on any table. Each entry is a comma-separated list of words or phrases.
comparisons:
  ">": >-
    >, over, above, more than, greater than, higher than, larger than, bigger than, older than, longer than,
    exceeding, exceeds, exceed, in excess of, beyond, past, after, upwards of, north of, greater, later than, faster than, heavier than, taller than,
    further than, farther than, stronger than
  ">=": >-
    >=, since, at least, a minimum of, minimum of, greater or equal to, greater than or equal to, more than or equal to,
    equal to or greater than, equal to or above, equal to or more than, equal to or higher than, equal or greater than,
    at or above, at or over, at or higher than, higher than or equal to, greater or equal than, above or equal to, higher or equal to
  "<": >-
    <, under, below, less than, lower than, fewer than, smaller than, younger than, shorter than, beneath, before,
    short of, south of, earlier than, lesser than, slower than, lighter than, weaker than, closer than, cheaper than
  "<=": >-
    <=, at most, up to, a maximum of, maximum of, less or equal to, less than or equal to, lower than or equal to,
    equal to or less than, equal to or below, equal to or lower than, equal or less than, at or below, at or under,
    lower or equal to, below or equal to, within
  "!=": "!=, other than, not equal to, different from, different than, anything but"
  "=": =, ==, equal to, equivalent to, equals, equal, exactly
before_a_bound: the age of, age, a value of, the value of, about, around
trailing_comparisons:
  ">=": >-
    +, plus, or more, or over, or above, or higher, or greater, or older, or longer, or up, or larger, or bigger,
    and over, and above, and up, and older, and higher, and more
  "<=": >-
    or less, or fewer, or under, or below, or lower, or younger, or shorter, or smaller, and under, and below,
    and younger, and lower, and less
directions:
  up: >-
    more, extra, up, add, added, adding, plus, raise, raised, rise, rose, increase, increased, increases, increasing, higher, longer,
    older, bigger, larger, bump, bumped, boost, boosted, gain, gained, grew, extend, extended, stretch, additional, on top, +
  down: >-
    less, fewer, down, off, minus, cut, cuts, drop, drops, dropped, fell, fall, falls, lower, lowered, reduce, reduced, reducing, decrease,
    decreased, decreases, decreasing, shorter, younger, smaller, knock, shave, trim, subtract, lose, lost, shorten, cheaper, sooner
# What comes before a value that is being replaced.
replaced: not, instead of, rather than, in place of, from, than
stop_words: >-
  a, an, the, of, is, are, was, were, be, been, has, have, had, in, on, at, to, for, with, by, or, and, s, whether, if,
  that, this, their, his, her, its, your, my, our, as, from, per, it, does, do, did, there, ever, any
negations: not, no, never, without, non, lack, lacks, lacking, lacked, none, neither, nor, nobody, nothing, zero
# Verbs after which a thing is no longer there.
removals: >-
  clear, clears, cleared, clearing, paid off, pays off, pay off, paying off, settle, settles, settled, rid, cancel, cancels, cancelled,
  stop, stops, stopped, quit, quits, gave up, gives up, dropped out, divorced, lose, loses, lost, remove, removed, wiped
counting: how many, what share, what percentage, what proportion, what fraction
# Replies that need no reading, while the bot awaits one.
replies:
  "yes": yes, y, yeah, yep, yup, yes please, correct, use it
  "no": no, n, nope, no thanks, neither, none, none of those
supposing: would, will, could
gaps: missing, blank, empty, unrecorded, unknown, "null", nan, absent
# Evidence that another case is wanted: a word for opening it, for its id, for the next row, or for an earlier case.
opening: open, reopen, pull, bring, load, lookup, fetch, switch, jump, grab, find, pick, show, give, select, view
ids: >-
  case, file, ref, reference, id, "#", number, num, no, account, acct, acc, application, app, applicant, customer, cust,
  employee, worker, student, defendant, client, caller, borrower, member, patient, person, record, row, instance, point, task, profile, hers, his, mine, theirs
# Alone, these name no column: they are the cases themselves.
the_cases: >-
  people, person, folks, individuals, staff, employee, employees, worker, workers, applicant, applicants, customer, customers, client,
  clients, borrower, borrowers, patient, patients, member, members
going_to: go to, goto, back to, on to, onto, over to
before_an_id: is, was, s, its, it, the, with, of, says, be, should, now, next, then, please, here, um, er
# After these, a number is a value, whatever else is near.
before_values: >-
  only, wants, wanted, want, owes, owed, earns, earned, earn, makes, borrow, borrows, borrowed, pays, paid, pay, afford, aged, over, under,
  above, below, around, roughly, by, top, least, most, every, saved, spent, costs
describing: he is, she is, he, she, hes, shes, they are, i am, he was, she was, has, got, lives at
next: next, nxt, nx, following, subsequent, another
# After "next", these are no row of the table.
no_rows: call, caller, callers, time, step, steps, page, thing, question, reason, week, month, year, day, door
earlier: previous, prev, other, first, 1st, last, before, earlier, prior, original, back
forbidding: do not, never, no need, let not, did not ask, am not asking, not asking, would rather not
# Words that say nothing beside a bare number, or before an order.
fillers: and, or, what, how, about, then, now, ok, okay, so, try, maybe, please, no, sorry, oh, um, actually, wait, instead
# Words for a multiple or a part, as in "double it" and "by a quarter".
factors:
  0.1: tenths
  0.2: fifths
  0.25: quarter, quarters, quartered
  0.333333333333: thirds
  0.5: half, halve, halved, halving, halves
  2: double, doubled, doubles, doubling, twice
  3: triple, tripled, triples, tripling, treble, trebled, thrice
  4: quadruple, quadrupled
last: last, final, bottom, latter, latest
rates:
  year: annual, annually, yearly, per year, per annum, pa
  month: monthly, per month, pm, pcm
  week: weekly, per week, pw
  day: daily, per day
terms:
  cutoff: cutoff, cut off, threshold, line, pass mark
  reference: reference, baseline, typical case, typical
  logit: logit, logits, log odds
  share: share, shares, contribution, contributions
  concept: concept, concepts
  auc: auc, roc
  accuracy: accuracy
  precision: precision
  recall: recall, sensitivity
  edge: edge, edges, support, supports, attack, attacks
  risk: risk, score, probability
# Each line holds words that people use for one thing.
synonyms:
  - age, old, older, young, younger, aged, elderly
  - income, salary, earn, earnings, wage, earner
  - amount, borrow, sum, size
  - duration, term, length, long, period, longer, shorter
  - woman, women, female, lady, ladies, girl
  - man, men, male, guy, gentleman, boy
  - sex, gender
  - home, house, housing, residence, dwelling
  - job, employment, employed, employer, work, occupation
  - unemployed, jobless
  - dependent, dependant, child, children, kid
  - married, marriage, marital, wed, spouse
  - prior, previous, earlier, past
  - crime, offence, offense, conviction, criminal, priors
  - jail, prison
  - charge, bill, price, cost, fee
  - car, vehicle
  - telephone, phone, landline
  - own, owner, ownership
  - rent, renter, tenant
  - smoke, smoker
  - inquiry, enquiry
  - graduate, degree
  - rate, ratio
  - purpose, intent, reason
  - delinquency, delinquent, late, arrears, overdue
# A word for a whole column whose name holds only one of its values.
broader:
  sex: man, woman
opposites:
  - [woman, man]
  - [married, single]
  - [unemployed, employed]
