"""Grade `confirm_before`: did the customer say a plain yes to a question about this very call?

It reads German and English, without a model. Where it cannot tell, it says so and does not pass.
"""
