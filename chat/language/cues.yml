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
# These may stand between a comparison and its number: "over the age of 60".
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
below_zero: overdrawn, in the red, in debit, below zero, dr
# After these, a negative number is a value, and no difference.
before_a_value: is, was, were, be, are, of, to, at, =, had, has, have, became, becomes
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
# Replies that need no reading, while the bot awaits one.
replies:
  "yes": yes, y, yeah, yep, yup, yes please, correct, use it
  "no": no, n, nope, no thanks, neither, none, none of those
# Before a range, these mean the cases that are not in it.
afterwards: then, and, afterwards, after
outside: not, outside, except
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
# These may stand between a word of `ids` and the id: "the reference is 4471".
before_an_id: is, was, s, its, it, the, with, of, says, be, should, now, next, then, please, here, um, er
# After these, a number is a value, whatever else is near.
before_values: >-
  only, wants, wanted, want, owes, owed, earns, earned, earn, makes, borrow, borrows, borrowed, pays, paid, pay, afford, aged, over, under,
  above, below, around, roughly, by, top, least, most, every, saved, spent, costs
# After these, a number describes the person, and is no id: "she is 61".
describing: he is, she is, he, she, hes, shes, they are, i am, he was, she was, has, got, lives at
next: next, nxt, nx, following, subsequent, another
# After "next", these are no row of the table.
no_rows: call, caller, callers, time, step, steps, page, thing, question, reason, week, month, year, day, door
earlier: previous, prev, other, first, 1st, last, before, earlier, prior, original
# A clause that starts with one of these says what is not to be done.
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
  fortnight: fortnightly
  quarter: quarterly, per quarter, each quarter, every quarter
  day: daily, per day
# How finely a breakdown by period splits. With none of these words, as in "over time", it is by month.
grains:
  quarter: quarter, quarters, quarterly, qtr, qoq, q
  year: year, years, yearly, annual, annually, yoy, yr
  other: day, days, daily, week, weeks, weekly, weekday, hour, hourly, season, seasons
# Beside "declined" or "approved", these say that the model's side is meant, and not the real decision.
of_the_model: risk, risky, predict, predicts, predicted, prediction, predictions, model would, model says, model alone, scored
# Without one of these, a question takes no filter from the one before it.
pointing_back: >-
  them, those, these, they, that, this, same, such, which, whom, there, here, one, ones, it, its, em, group, grp, subset, segment,
  cohort, lot, bunch, among, amongst, within, example, examples, each, who, both, some, few
comparing: versus, against, compare, compared, comparison, than, differ, differs, difference, between, v, each, respectively, gap
all_versions: two, both, all, the, model, models, version, versions
excluding: excluding, except, exclude, minus, besides, other than, ignoring
meeting_a_rule: pass, passed, passes, passing, met, meet, meets, cleared, satisfied
# Words for a version of a policy, by its place.
versions:
  previous: previous, prev, old, older, last, earlier, prior, former, legacy, retired, outgoing, before, predecessor, original
  challenger: challenger, candidate, shadow, proposed, trial, test
  today: today, current, present, live, champion, production, incumbent, now, existing, latest, this
  next: next, upcoming, coming, future
  new: new, newer, newest
# Categories that name nothing by themselves.
vague: other, others, none, unknown, "yes", "no", missing, own, good, bad, high, low, new, all, any, case, loan, credit, true, false
# The entries of the glossary, for "what does ... mean?".
terms:
  cutoff: cutoff, cutoffs, cut off, cut offs, threshold, line, pass mark
  reference: reference, baseline, typical case, typical, average case, just passing, borderline
  logit: logit, logits, log odds
  share: share, shares, contribution, contributions
  concept: concept, concepts
  auc: auc, area under the curve, roc auc
  accuracy: accuracy
  precision: precision
  recall: recall, sensitivity, true positive, true positives
  edge: edge, edges, support, supports, supporter, attack, attacks, attacker
  gini: gini
  ks: ks, k s, kolmogorov
  brier: brier
  calibration: calibration, calibrated
  psi: psi, stability, drift, shift, shifted
  impact: impact ratio, fifths, four fifths, four fifths rule, adverse impact, disparate impact, rule of thumb
  risk: risk, score, probability
  true_outcome: outcome, outcomes, true outcome, bad outcome, bad outcomes, turned out badly, turn out badly
  bad_rate: bad rate, bad rates, default rate, bad among approved, rate of bad outcomes
  held_out: held out, holdout, hold out, validation
  approval_rate: approval rate, approval rates, decline rate, decline rates, acceptance rate, rejection rate
  specificity: specificity, true negative, true negatives
  f1: f1, f 1, f score
  false_positive: false positive, false positives, good declined, false alarm, false alarms, fpr
  false_negative: false negative, false negatives, bad approved, fnr
  roc: roc
  cost: cost ratio, cheapest cut off, cheapest cutoff
  lift: lift
  vintage: vintage, vintages
  importance: importance
  interaction: interaction, interactions, interact
  interval: interval, intervals, confidence interval, wilson, katz
  too_small: too small, too few, dagger
  protected: protected
  proxy: proxy, proxies, stand in, stand ins
  cramers_v: cramer, cramers, cramér, cramérs, cramer v, cramers v, cramérs v
  mean: the mean, a mean, mean risk, arithmetic mean, mean mean, average
  median: median
  percentile: percentile, percentiles, decile, deciles, quantile, quantiles
  deviation: deviation, standard deviation, std
  percentage_point: percentage point, percentage points
  cam: cam, cams, qaf
  scorecard: scorecard, scorecards, score card, points
  wrapped: wrapped, proved, wrap
  margin: margin
  ssc: ssc
  rx: rx, reinforcement
  argument: argument, arguments, strength, strengths, weight, weights, node
  factor: factor, factors, feature, features
  joint: joint, joint condition, joint conditions
  shape: shape, shapes, monotone, monotonic, bend, bends
  shapley: shapley, shap
  causal: causal, equation, equations
  parent: a parent, parent node, parent nodes, parent variable, parents
  sign: tick, ticks, a cross, the cross, crosses, check mark, checkmark, symbol, symbols
  mixed: mixed, mixed effect, unordered
  witness: witness, witnesses
  what_if: what if, what ifs, whatif, hypothetical, hypothetically, counterfactual, intervention
  recourse: recourse, advice
  counter_offer: counter offer, counter offers, counteroffer, negotiable
  code: a code, codes, special code, special value, special values
  gap: gap, gaps, missing
  computed: computed, formula, formulas
  dictionary: dictionary
  policy: policy
  version: version, versions
  challenger: challenger, challengers, champion
  rule: rule, rules, knock out, knockout, fire, fires, fired
  band: band, bands
  referral: referral, referrals, referred
  reason_code: reason code, reason codes, decline code, decline codes, adverse action code, adverse action codes
  override: override, overrides, overridden, overrode, overruled, by a person
  disagreement: disagreement, disagreements, disagrees
  swap_set: swap set, swap sets, swap in, swap ins, swap out, swap outs, change sides, changes sides, changing sides
  principal_reason: principal reason, principal reasons, main reason, top four, top 4
  adverse_action: adverse action, notice
  regulation_b: regulation b, reg b, ecoa, equal credit opportunity
  dispute: dispute, disputes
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
  - delinquency, delinquent, late, arrears, overdue, delay, behind
  - pay, paid, payment
# Words for a whole, with its parts: "sex" matches a column that is named "female".
broader:
  sex: man, woman
opposites:
  - [woman, man]
  - [married, single]
  - [unemployed, employed]
# How a question is put.
persons:
  he: he, him, his, hes
  she: she, her, hers, shes
auxiliaries: is, are, was, were, am, do, does, did, has, have, had, can, could, will, would, should, might, shall
subjects: >-
  he, she, it, they, that, this, i, we, there, you, not he, not she, not it, not that, the applicant, the application, the customer,
  the person, the loan
open_questions: what, why, how, which, who, when, where, whats
# After "would you", these ask for a yes or a no, and not for something to be done.
opinions: say, think, believe, reckon, consider, approve, recommend, lend, accept, decline, agree
presuming: why, how come, how is, how can
bare_why: why, why though, why is that, why s that, why was that, why so, how come, how so, why exactly, y
# What a question may ask to be so, or take for granted. answers/truths.py and the templates reply to these.
claims:
  passes: >-
    approve, approved, approval, accept, accepted, pass, passes, passed, qualify, qualifies, qualified, eligible, creditworthy, worthy,
    safe, successful, succeed, granted, given, lend, get the loan, get a loan, get it, gets it, get through, go through,
    goes through, get her through, get him through, do it, does it work, that work, it work, do the trick, good risk, good credit risk,
    receive, repay, over the line, a yes
  fails: >-
    decline, declined, reject, rejected, refuse, refused, deny, denied, fail, fails, failed, turned down,
    ineligible, unsuccessful, default, defaulting, bad risk, bad credit risk, knocked back, a no
  today: today, todays, nowadays, would
  high_risk: high risk, risky
  low_risk: low risk
  referred: referred, referral, refer, sent to review, sent for review, under review, manual review
  enough: enough, sufficient, suffice, adequate
  too_high: too high, too big, too large, too much, too great, too long, too many, too old
  too_low: too low, too small, too little, too short, too few, too young
  flips: >-
    flip, flips, change the decision, change the result, change the outcome, change the prediction, change that, change it,
    change anything, change things, tip it, swing it
  because: because, reason, cause, due to, down to, blame
  for: >-
    help, helps, helped, helping, favour, favor, improve, improves, better, benefit, count for, counts for, lower the risk,
    lowers the risk, reduce the risk, lower her risk, lower his risk, decrease the risk
  against: >-
    against, hurt, hurts, hurting, harm, worse, holding, held, penalised, penalized, problem, issue, concern, a risk, raise the risk,
    raises the risk, increase the risk, increases the risk, raise her risk, raise his risk, negatively
  good: good, positive, positives, plus, advantage, favourable, favorable, strength, strengths
  bad: bad, negative, negatives, poor, disadvantage, drawback, weakness
  matters: >-
    matter, matters, mattered, count, counts, counted, affect, affects, affected, effect, effects, influence, influences, influenced,
    impact, impacts, factor, role, part, significant, important, relevant, considered, into account, difference, bearing, to do with,
    weigh, look at, use, used, big deal
  comparing: likely, than, higher, having more, being older, being younger
  any: any, anything, anyone, anybody, something, way, possible, can, could
  right: right, correct, accurate
  wrong: wrong, mistake, mistaken, incorrect, error
  general: in general, generally, overall, usually, typically, someone, people, applicants
  sure: sure, confident, confidence, certain, certainty, close, borderline, marginal
  total: total, totals, sum of, altogether, combined
  median: median, medians
  outcomes: >-
    default rate, default rates, bad rate, bad rates, loss rate, loss rates, charge off rate, charge offs, defaults, defaulted, go bad, went bad,
    bad outcomes
  referrals: referral rate, referral rates, refer rate, referrals, rate of referral
  declines: decline rate, decline rates, rejection rate, rejection rates, refusal rate, denial rate, denial rates, declines, rejections
  reapply: again, reapply, reapplying, re apply, reapplication, another application, new application, later
# For finding an applicant's name. A name just after one of `relatives` is someone else's.
titles: mr, mrs, ms, miss, dr, mister, madam
before_a_name: mr, mrs, ms, miss, dr, mister, open, pull, bring, find, look, lookup, switch, named, called, surname, name
before_a_full_name: is, caller, customer, got, its
relatives: >-
  husband, wife, partner, spouse, brother, sister, son, daughter, mother, father, mum, mom, dad, uncle, aunt, cousin, friend, neighbour, neighbor,
  boyfriend, girlfriend, cosigner, guarantor, lawyer, solicitor
