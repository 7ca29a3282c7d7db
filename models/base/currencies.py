"""The currencies that are recognised beside a number, in cells, in units and in questions."""

import re

SYMBOLS = "$€£¥₹₩₦₱₽₺₪₫฿₴₵"
CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY CZK DKK DM EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JPY KES KRW KSH LKR "
    "MXN MYR NGN NOK NZD PHP PKR PLN RM RMB RON RS SAR SEK SGD THB TWD TZS UAH UGX USD VND ZAR KR"
).split()
"""ISO codes and customary abbreviations. Those that are English words, such as TRY and ALL, are left out."""
COMMON_CODES = "USD EUR GBP CHF JPY CAD AUD INR DM Rs".split()
"""In a cell, only these may touch the digits. `KR48213` or `PLN2` is more likely a label than an amount."""
NAMES = (
    "buck dinar dirham dollar euro franc krona krone kroner kronor mark naira peso pound quid rand rupee shilling "
    "yen yuan"
).split()

SYMBOL = rf"[A-Z]{{0,3}}[{SYMBOLS}]"
"""A pattern for a symbol with its country, as in `NT$`."""
SIGN = rf"{SYMBOL}|(?i:{'|'.join(CODES)})\.?"
"""A pattern for what can stand directly before the digits in a question."""
CURRENCY = re.compile(rf"[{SYMBOLS}]|\b(?:{'|'.join(CODES)}|(?:{'|'.join(NAMES)})s?)\b", re.IGNORECASE)
