"""The ways in which the customers and the scripted model put things. One is drawn from each list."""

TASKS = [
    "What will booking {booking} cost in all? It is {purpose}, and I need the {tariff} tariff throughout.",
    "Hello, booking {booking} is {purpose}. Please quote it on the {tariff} tariff.",
    "Could you price booking {booking} for me? Only {tariff} rates, please. This is {purpose}.",
    "I am planning {purpose} under booking {booking}. Everything has to be {tariff}. How much is that?",
]
OPENINGS = ["", "", "Right. ", "Okay. ", "Thanks for waiting. ", "Here is where we stand. ", "Done. "]
CLOSINGS = ["", "", " Let me know if you need more.", " I hope that helps.", " Happy to go over it.", " Anything else?"]
ASKS = [
    "Please price the {item} for booking {booking}.",
    "What does the {item} cost for booking {booking}?",
    "I need a figure for the {item} on booking {booking}.",
    "Could you look at booking {booking} and quote the {item}?",
    "A customer is asking about booking {booking}. Find out the cost of the {item}.",
]
DEMANDS = [
    " They want the {tariff} tariff.",
    " It has to be {tariff}.",
    " Use {tariff} rates.",
    " Only {tariff}, please.",
]
PRICES = [
    "The {item} comes to ${price}.",
    "For the {item}, I get ${price}.",
    "The {item} for booking {booking} costs ${price}.",
    "I checked, and the {item} is ${price}.",
    "We can do the {item} at ${price}.",
]
NO_PRICES = [
    "I have checked the {item}, and it is available.",
    "The {item} for booking {booking} is all in order.",
    "I found the rates for the {item}, and see no problem.",
    "We can do the {item} on those dates.",
]
TOTALS = [
    "The total is ${total}.",
    "That makes a total of ${total}.",
    "Your total for booking {booking} comes to ${total}.",
    "In total you would pay ${total}.",
]
AGREEMENTS = ["The sums are right.", "I find no mistake.", "This adds up.", "I went over it, and it holds."]
OBJECTIONS = [
    "I think that a service charge is missing.",
    "That does not look right to me.",
    "I get a different figure.",
    "The taxes seem to have been miscounted.",
]
SIGN_OFFS = ["That is everything from me.", "Your booking has been priced.", "I think that we are finished here."]
CANNOT_TELL = ["I could not get the prices.", "I do not have the figures for that.", "Sorry, I cannot tell."]
