def prepare(desk):
    desk.run("flowstate projects create Atlas")
