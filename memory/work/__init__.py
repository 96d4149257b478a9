"""The writes, each a function with a plain verb, an actor and a receipt. Every door calls these."""
