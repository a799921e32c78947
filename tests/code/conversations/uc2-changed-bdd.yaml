- text: |
    {"use_cases": [{"uc_id": "SHOP-12-UC2", "story": [], "open_questions": [], "add": [], "remove": [], "replace": [
    {"id": "SC9", "scenario": {"group": "Minimum subtotal", "name": "A subtotal of exactly 250,000 VND qualifies for a discount code", "kind": "edge", "covers": ["BR6"],
    "given": ["a cart with a subtotal of 250,000 VND and no discount code", "the discount code READ10 is in date and takes 10% off", "the shopper has entered READ10 in the \"Discount code\" field"],
    "when": "the shopper clicks \"Apply\"",
    "then": ["the shopper sees the discount code READ10 on the cart", "the shopper sees a discount of 25,000 VND", "the shopper sees 225,000 VND left to pay"],
    "examples": [], "side_effects": "", "needs_decision": ""}},
    {"id": "SC10", "scenario": {"group": "Minimum subtotal", "name": "A valid discount code is refused below a subtotal of 250,000 VND", "kind": "negative", "covers": ["AC6", "BR6"],
    "given": ["a cart with a subtotal of 249,999 VND and no discount code", "the discount code READ10 is in date and takes 10% off", "the shopper has entered READ10 in the \"Discount code\" field"],
    "when": "the shopper clicks \"Apply\"",
    "then": ["the shopper sees \"Spend at least 250,000 VND to use a code\"", "the cart still has a subtotal of 249,999 VND and no discount"],
    "examples": [], "side_effects": "", "needs_decision": ""}}]}]}
