from review.management import importing


class Command(importing.Command):
    help = "Send a Claude or ChatGPT memory export to the review queue. `flowstate import` does the same."
    name = "import-memory"
