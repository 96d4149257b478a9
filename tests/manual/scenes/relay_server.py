def prepare(desk):
    # `relay-server run` leaves this, and the page's relay needs a real domain.
    desk.write({".flowstate/relay-server/address": "relay.example.com"})
