def prepare(desk):
    desk.run("flowstate projects create Atlas")
    desk.run("flowstate log todo 'Retry failed payments' --project Atlas")
