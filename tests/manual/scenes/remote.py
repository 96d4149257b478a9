def prepare(desk):
    desk.configure(public_port=0)
    desk.run("flowstate projects create Atlas")
